# Installs the library and its headers, with files for find_package and pkg-config. The tree may be moved.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# What a C program must add to link the static library.
set(runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER runtime INCLUDE REGEX "^(stdc[+][+]|c[+][+]|m)$")
if(NOT BUILD_SHARED_LIBS)
  foreach(library IN LISTS runtime)
    target_link_libraries(lpr INTERFACE $<INSTALL_INTERFACE:$<$<LINK_LANGUAGE:C>:${library}>>)
  endforeach()
endif()

install(TARGETS lpr EXPORT lpr-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY cpp/include/lpr TYPE INCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/lpr)
write_basic_package_version_file(lpr-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT lpr-targets NAMESPACE lpr:: DESTINATION ${package_folder})
install(FILES cmake/lpr-config.cmake ${PROJECT_BINARY_DIR}/lpr-config-version.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH pc_includes ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
if(BUILD_SHARED_LIBS)
  set(pc_definitions -DLPR_SHARED)
else()
  list(TRANSFORM runtime PREPEND -l)
  string(JOIN " " pc_libraries ${runtime} ${CMAKE_THREAD_LIBS_INIT})
endif()
configure_file(cmake/lpr.pc.in lpr.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/lpr.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
