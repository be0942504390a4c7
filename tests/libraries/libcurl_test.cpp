#include <curl/curl.h>

#include "libraries/harness.hpp"
#include "libraries/server.hpp"

namespace sinew::test {
namespace {

class Libcurl final : public Library {
 public:
  Libcurl() { require(curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK, "cannot start libcurl"); }
  ~Libcurl() override { curl_global_cleanup(); }

 private:
  /// The server answers once all workers have asked.
  std::string work(int worker) override {
    const std::string body = fetch("/gather/" + std::to_string(worker_count()), {});
    require(body == "hello\n", body);
    return body + token_of(worker);
  }

  Wait prepare_wait(int /*worker*/, std::chrono::milliseconds limit) override {
    return [this, limit] { return fetch("/sleep/3600000", limit); };
  }

  std::string timeout_text() const override { return curl_easy_strerror(CURLE_OPERATION_TIMEDOUT); }

  /// The body, or else the error. A limit of zero is none.
  std::string fetch(const std::string& path, std::chrono::milliseconds limit) const {
    const auto curl = own(curl_easy_init(), curl_easy_cleanup);
    const std::string url = "http://" + server_.address().to_string() + path;
    std::string body;
    const curl_write_callback append = [](char* bytes, std::size_t, std::size_t size, void* text) {
      static_cast<std::string*>(text)->append(bytes, size);
      return size;
    };
    curl_easy_setopt(curl.get(), CURLOPT_URL, url.c_str());
    curl_easy_setopt(curl.get(), CURLOPT_PROXY, "");
    curl_easy_setopt(curl.get(), CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl.get(), CURLOPT_TIMEOUT_MS, static_cast<long>(limit.count()));
    curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, append);
    curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &body);
    const CURLcode code = curl_easy_perform(curl.get());
    return code == CURLE_OK ? body : curl_easy_strerror(code);
  }

  Server server_{{HTTP_SERVER, "PORT"}};
};

LIBRARY_TESTS(Libcurl)

}  // namespace
}  // namespace sinew::test
