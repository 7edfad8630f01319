# Installs the headers, the sources of the compiled mode, the package that find_package(tensorloader) reads and a pkg-config file. All can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/tensorloader)
set(version_file ${PROJECT_BINARY_DIR}/tensorloader-config-version.cmake)
write_basic_package_version_file(${version_file} COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS tensorloader EXPORT tensorloader-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT tensorloader-targets NAMESPACE tensorloader:: DESTINATION ${package_dir})
install(FILES cmake/tensorloader-config.cmake cmake/tensorloader-components.cmake cmake/tensorloader-compiled.cmake
    cmake/tensorloader-cuda.cmake ${version_file} DESTINATION ${package_dir})
install(DIRECTORY src DESTINATION ${package_dir})
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/tensorloader)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/tensorloader)

file(RELATIVE_PATH headers_from_pc ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/tensorloader.pc.in tensorloader.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tensorloader.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_GENERATOR TGZ)
    set(CPACK_PACKAGE_FILE_NAME tensorloader-${PROJECT_VERSION})
    set(CPACK_SOURCE_IGNORE_FILES "/[.]git/" "/build[^/]*/")
    # Nothing is compiled into the archive, so CPack need not build the tests first, as it does with Make.
    set(CPACK_CMAKE_GENERATOR Ninja)
    include(CPack)
endif()
