// A gRPC server on 127.0.0.1, whose port is its argument. It sends back the request of the method
// /test/Echo, and answers no other call.
#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/server_builder.h>

namespace {

class Call final : public grpc::ServerGenericBidiReactor {
 public:
  explicit Call(bool echoes) : echoes_(echoes) {
    if (echoes) StartRead(&message_);
  }

 private:
  void OnReadDone(bool has_request) override {
    if (!has_request) return Finish(grpc::Status::CANCELLED);
    StartWriteAndFinish(&message_, {}, grpc::Status::OK);
  }
  void OnCancel() override {
    if (!echoes_) Finish(grpc::Status::CANCELLED);
  }
  void OnDone() override { delete this; }

  bool echoes_;
  grpc::ByteBuffer message_;
};

class Service final : public grpc::CallbackGenericService {
  grpc::ServerGenericBidiReactor* CreateReactor(
      grpc::GenericCallbackServerContext* context) override {
    return new Call(context->method() == "/test/Echo");
  }
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  Service service;
  const auto server =
      grpc::ServerBuilder()
          .AddListeningPort(std::string("127.0.0.1:") + argv[1], grpc::InsecureServerCredentials())
          .RegisterCallbackGenericService(&service)
          .BuildAndStart();
  if (!server) return 1;
  server->Wait();
}
