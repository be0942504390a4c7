# Lets CPack make two Debian packages: sinew, with the program, its examples and any shared
# libraries, and libsinew-dev, with what a build needs.

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "The Sinew maintainers")
# Whatever the umask, since these become the permissions of folders under /usr.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)

set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME sinew)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SECTION education)
set(CPACK_DEBIAN_RUNTIME_DESCRIPTION
    "Runs programs for the TRIK controller, on the board or in a simulator.")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SHLIBDEPS ON)
if(SINEW_ROBOT AND SINEW_GRAPHICS)
  # These are loaded at their first use, so dpkg-shlibdeps does not see them. Some have another name
  # in Ubuntu or in a later Debian.
  string(JOIN ", " CPACK_DEBIAN_RUNTIME_PACKAGE_DEPENDS
    libcairo2 "libpng16-16 | libpng16-16t64" "libturbojpeg0 | libturbojpeg" fonts-dejavu-core
    "libminizip1 | libminizip1t64" zlib1g)
  # For SVG pictures in worlds, and for a board's sound and kernel modules.
  set(CPACK_DEBIAN_RUNTIME_PACKAGE_RECOMMENDS librsvg2-2)
  set(CPACK_DEBIAN_RUNTIME_PACKAGE_SUGGESTS "alsa-utils, kmod")
endif()

find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS context)
set(linked libboost-context${Boost_VERSION_MAJOR}.${Boost_VERSION_MINOR}-dev)
set(CPACK_COMPONENTS_ALL development)
if(SINEW_ROBOT OR BUILD_SHARED_LIBS)
  list(APPEND CPACK_COMPONENTS_ALL runtime)
  list(APPEND linked "sinew (= ${PROJECT_VERSION})")
endif()
if(NOT BUILD_SHARED_LIBS)
  get_target_property(optional_libraries sinew_scheduler LINK_LIBRARIES)
  if(optional_libraries MATCHES "/gcc/[^/]+/([0-9]+)/libbacktrace")
    list(APPEND linked libgcc-${CMAKE_MATCH_1}-dev)
  endif()
  if(SINEW_ROBOT)
    list(APPEND linked libpugixml-dev)
    set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SUGGESTS libquickjs)
  endif()
  if(SINEW_ROBOT AND SINEW_BOARD)
    list(APPEND linked libevdev-dev libi2c-dev)
  endif()
endif()

set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME libsinew-dev)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION "Headers and libraries, for CMake and pkg-config.")
list(JOIN linked ", " CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS)

include(CPack)
