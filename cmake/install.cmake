# Installs the headers and the package that find_package(tensorloader) reads.
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/tensorloader)
set(version_file ${PROJECT_BINARY_DIR}/tensorloader-config-version.cmake)
write_basic_package_version_file(${version_file} COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS tensorloader EXPORT tensorloader-targets)
install(EXPORT tensorloader-targets NAMESPACE tensorloader:: DESTINATION ${package_dir})
install(FILES cmake/tensorloader-config.cmake ${version_file} DESTINATION ${package_dir})
