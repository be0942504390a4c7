find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Poco CONFIG REQUIRED COMPONENTS Net)
pkg_check_modules(grpc REQUIRED IMPORTED_TARGET grpc++)
pkg_check_modules(heavy REQUIRED IMPORTED_TARGET libmemcached libpq libzmq spdlog)
pkg_check_modules(jemalloc REQUIRED IMPORTED_TARGET jemalloc)
execute_process(COMMAND pg_config --bindir OUTPUT_VARIABLE postgres_folder
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

add_executable(grpc_server grpc_server.cpp)
target_link_libraries(grpc_server PRIVATE PkgConfig::grpc)

add_library(all_libraries OBJECT ${light_sources} asio_test.cpp grpc_test.cpp libmemcached_test.cpp
            libpq_test.cpp openmp_test.cpp poco_test.cpp spdlog_test.cpp zeromq_test.cpp)
target_link_libraries(all_libraries PUBLIC sinew_test_support light_libraries OpenMP::OpenMP_CXX
                      PkgConfig::grpc PkgConfig::heavy Poco::Net)
target_compile_definitions(all_libraries PRIVATE SINEW_WORKERS=1000
  GRPC_SERVER="$<TARGET_FILE:grpc_server>" POSTGRES_FOLDER="${postgres_folder}")
add_dependencies(all_libraries grpc_server)

set(SINEW_TEST_TIMEOUT 600)  # thousands of TLS handshakes or PostgreSQL processes take a minute
sinew_test(all_libraries_test LIBRARIES all_libraries)
# The same tests with another malloc, which has thread-local caches and takes pthread mutexes.
sinew_test(all_libraries_jemalloc_test LIBRARIES all_libraries -Wl,--no-as-needed PkgConfig::jemalloc)
