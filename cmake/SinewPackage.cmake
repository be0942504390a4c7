# Installs what is not a library or its headers.

include(CMakePackageConfigHelpers)

set(data_folder ${CMAKE_INSTALL_DATADIR}/sinew)
install(FILES scheduler/gdb/sinew-gdb.py DESTINATION ${data_folder})
if(SINEW_ROBOT)
  install(DIRECTORY examples/robot/ DESTINATION ${data_folder} COMPONENT runtime
          PATTERN *.cpp EXCLUDE PATTERN CMakeLists.txt EXCLUDE)
endif()
if(TARGET sinew_program)
  install(TARGETS sinew_program COMPONENT runtime)
  install(PROGRAMS script/server/sinew-service DESTINATION ${data_folder} COMPONENT runtime)
endif()

# What find_package(sinew) reads.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/sinew)
configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/sinew-config.cmake.in sinew-config.cmake
                              INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(sinew-config-version.cmake COMPATIBILITY SameMinorVersion)

install(EXPORT sinew-targets NAMESPACE sinew:: DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/sinew-config.cmake
              ${PROJECT_BINARY_DIR}/sinew-config-version.cmake
              ${CMAKE_CURRENT_LIST_DIR}/FindQuickJS.cmake
        DESTINATION ${package_folder})
