# `cmake --install` gives the command, the library, its headers and a package for find_package.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/weald)
install(TARGETS weald_cli)
install(TARGETS weald EXPORT weald INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/weald TYPE INCLUDE)
install(EXPORT weald NAMESPACE weald:: FILE weald-targets.cmake DESTINATION ${package_folder})

get_property(system_modules GLOBAL PROPERTY weald_system_modules)
configure_file(cmake/weald-config.cmake.in weald-config.cmake @ONLY)
write_basic_package_version_file(weald-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/weald-config.cmake
  ${PROJECT_BINARY_DIR}/weald-config-version.cmake DESTINATION ${package_folder})
