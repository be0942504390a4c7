// One connection to Redis. hiredis writes and parses the protocol, and a Socket carries it.
#pragma once

#include <hiredis/hiredis.h>

#include <array>
#include <memory>
#include <optional>
#include <sinew/select.hpp>
#include <sinew/socket.hpp>
#include <string>
#include <vector>

class Redis {
 public:
  explicit Redis(const sinew::Address& address) : socket_(sinew::Socket::connect(address)) {}

  /// An idle connection has nothing to read, unless the server has closed it.
  [[nodiscard]] bool is_alive() const {
    return !sinew::try_select(sinew::on(socket_.readable(), [] {}));
  }

  /// The answer, or the last part of one that is an array. Nothing for nil.
  std::optional<std::string> ask(std::initializer_list<std::string_view> words) {
    send(words);
    const Owned<redisReply, freeReplyObject> whole(receive());
    const redisReply& reply = whole->elements > 0 ? *whole->element[whole->elements - 1] : *whole;
    if (reply.type == REDIS_REPLY_ERROR) throw std::runtime_error(reply.str);
    if (reply.type == REDIS_REPLY_NIL) return std::nullopt;
    return reply.str != nullptr ? std::string(reply.str, reply.len) : std::to_string(reply.integer);
  }

 private:
  template <auto Free>
  struct Deleter {
    void operator()(auto* object) const { Free(object); }
  };
  template <class T, auto Free>
  using Owned = std::unique_ptr<T, Deleter<Free>>;

  void send(std::initializer_list<std::string_view> words) const {
    std::vector<const char*> starts;
    std::vector<std::size_t> sizes;
    for (const std::string_view word : words) {
      starts.push_back(word.data());
      sizes.push_back(word.size());
    }
    char* text = nullptr;
    const auto size =
        redisFormatCommandArgv(&text, static_cast<int>(words.size()), starts.data(), sizes.data());
    if (size < 0) throw std::bad_alloc();
    const Owned<char, redisFreeCommand> command(text);
    socket_.write({text, static_cast<std::size_t>(size)});
  }

  redisReply* receive() {
    std::array<char, 4096> buffer;
    void* reply = nullptr;
    while (reply == nullptr) {
      const std::size_t count = socket_.read(buffer);
      if (count == 0) throw std::runtime_error("Redis has closed the connection");
      if (redisReaderFeed(reader_.get(), buffer.data(), count) != REDIS_OK ||
          redisReaderGetReply(reader_.get(), &reply) != REDIS_OK) {
        throw std::runtime_error(reader_->errstr);
      }
    }
    return static_cast<redisReply*>(reply);
  }

  sinew::Socket socket_;
  Owned<redisReader, redisReaderFree> reader_{redisReaderCreate()};
};
