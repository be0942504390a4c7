# Installs the files that find_package(sinew) reads.

include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/sinew)
configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/sinew-config.cmake.in sinew-config.cmake
                              INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(sinew-config-version.cmake COMPATIBILITY SameMinorVersion)

install(EXPORT sinew-targets NAMESPACE sinew:: DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/sinew-config.cmake
              ${PROJECT_BINARY_DIR}/sinew-config-version.cmake
              ${CMAKE_CURRENT_LIST_DIR}/FindQuickJS.cmake
        DESTINATION ${package_folder})
