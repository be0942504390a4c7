// Blocking calls on one channel, made as a generated stub makes them. One caller at a time polls
// for all, and the others wait on Abseil's condition variables.
#include <grpcpp/grpcpp.h>
#include <grpcpp/impl/codegen/client_unary_call.h>

#include "libraries/harness.hpp"
#include "libraries/server.hpp"

namespace sinew::test {
namespace {

class Grpc final : public Library {
  std::string work(int worker) override {
    std::string text = token_of(worker);
    for (int i = 0; i < 5; ++i) text = call("/test/Echo", text + ".", std::chrono::hours(1));
    return text;
  }

  Wait prepare_wait(int /*worker*/, std::chrono::milliseconds limit) override {
    return [this, limit] { return call("/test/Ignore", "", limit); };
  }

  std::string timeout_text() const override {
    return "status " + std::to_string(grpc::StatusCode::DEADLINE_EXCEEDED);
  }
  bool obeys_cancellation() const override { return false; }

  std::string call(const char* name, const std::string& text, std::chrono::milliseconds limit) {
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() + limit);
    const grpc::Slice sent(text);
    grpc::ByteBuffer answer;
    const grpc::Status status = grpc::internal::BlockingUnaryCall(
        channel_.get(), {name, grpc::internal::RpcMethod::NORMAL_RPC}, &context,
        grpc::ByteBuffer(&sent, 1), &answer);
    grpc::Slice whole;
    if (status.ok() && answer.DumpToSingleSlice(&whole).ok()) return {whole.begin(), whole.end()};
    return "status " + std::to_string(status.error_code());
  }

  std::shared_ptr<grpc::Channel> open_channel() const {
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    return grpc::CreateCustomChannel("ipv4:" + server_.address().to_string(),
                                     grpc::InsecureChannelCredentials(), arguments);
  }

  Server server_{{GRPC_SERVER, "PORT"}};
  std::shared_ptr<grpc::Channel> channel_ = open_channel();
};

LIBRARY_TESTS(Grpc)

}  // namespace
}  // namespace sinew::test
