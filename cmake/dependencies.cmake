find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(system REQUIRED IMPORTED_TARGET
  libhwy libhwy-contrib libzstd libutf8proc zlib minizip pugixml)

add_library(weald_dependencies INTERFACE)
target_link_libraries(weald_dependencies INTERFACE
  Threads::Threads fmt::fmt nlohmann_json::nlohmann_json PkgConfig::system)
