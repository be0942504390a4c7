# sinew::asio. It has only headers, so that it is compiled with the program's own version of Asio
# and with the same BOOST_ASIO_ macros.

add_library(sinew_asio INTERFACE)
add_library(sinew::asio ALIAS sinew_asio)
set_target_properties(sinew_asio PROPERTIES EXPORT_NAME asio)
target_link_libraries(sinew_asio INTERFACE sinew::scheduler)
if(SINEW_SANITIZE MATCHES thread AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC warns that TSan cannot follow Asio's fences.
  target_compile_options(sinew_asio INTERFACE -Wno-tsan)
endif()
if(SINEW_INSTALL)
  install(TARGETS sinew_asio EXPORT sinew-targets)
endif()
