include(${CMAKE_CURRENT_LIST_DIR}/find_or_fetch.cmake)

find_package(Threads REQUIRED)
find_package(Iconv REQUIRED)
target_link_libraries(weald_dependencies INTERFACE Threads::Threads Iconv::Iconv)

weald_dependency(fmt PACKAGE fmt 9 TARGET fmt::fmt MODULES fmt DEBIAN libfmt-dev
  URL https://github.com/fmtlib/fmt/archive/refs/tags/9.1.0.tar.gz
  SHA256 5dea48d1fcddc3ec571ce2058e13910a0d4a6bab4cc09a809d8b1dd1c88ae6f2
  INCLUDE include SOURCES src/format.cc)

weald_dependency(json PACKAGE nlohmann_json 3.11 TARGET nlohmann_json::nlohmann_json
  DEBIAN nlohmann-json3-dev
  URL https://github.com/nlohmann/json/archive/refs/tags/v3.11.2.tar.gz
  SHA256 d69f9deb6a75e2580465c6c4c5111b89c4dc2fa94e3a85fcd2ffcd9a143d9273
  INCLUDE include)

weald_dependency(cli11 PACKAGE CLI11 2.1 TARGET CLI11::CLI11 DEBIAN libcli11-dev
  URL https://github.com/CLIUtils/CLI11/archive/refs/tags/v2.3.2.tar.gz
  SHA256 aac0ab42108131ac5d3344a9db0fdf25c4db652296641955720a4fbe52334e22
  INCLUDE include)

weald_dependency(highway MODULES libhwy>=1.0.3 libhwy-contrib DEBIAN libhwy-dev
  URL https://github.com/google/highway/archive/refs/tags/1.0.3.tar.gz
  SHA256 566fc77315878473d9a6bd815f7de78c73734acdcb745c3dde8579560ac5440e
  INCLUDE .
  SOURCES hwy/aligned_allocator.cc hwy/per_target.cc hwy/targets.cc hwy/contrib/sort/vqsort*.cc)

weald_dependency(zstd MODULES libzstd DEBIAN libzstd-dev
  URL https://github.com/facebook/zstd/releases/download/v1.5.5/zstd-1.5.5.tar.gz
  SHA256 9c4396cc829cfae319a6e2615202e82aad41372073482fce286fac78646d3ee4
  INCLUDE lib SOURCES lib/common/*.c lib/compress/*.c lib/decompress/*.c lib/decompress/*.S)

weald_dependency(utf8proc MODULES libutf8proc DEBIAN libutf8proc-dev
  URL https://github.com/JuliaStrings/utf8proc/archive/refs/tags/v2.8.0.tar.gz
  SHA256 a0a60a79fe6f6d54e7d411facbfcc867a6e198608f2cd992490e46f04b1bcecc
  INCLUDE . SOURCES utf8proc.c)

# minizip is released as a part of zlib.
weald_dependency(zlib MODULES zlib minizip DEBIAN "zlib1g-dev libminizip-dev"
  URL https://github.com/madler/zlib/releases/download/v1.3.1/zlib-1.3.1.tar.gz
  SHA256 9a93b2b7dfdac77ceba5a558a580e74667dd6fede4585b91eefb60f03b72df23
  INCLUDE . contrib contrib/minizip SOURCES *.c contrib/minizip/ioapi.c contrib/minizip/unzip.c
  DEFINE HAVE_UNISTD_H)

weald_dependency(pugixml MODULES pugixml DEBIAN libpugixml-dev
  URL https://github.com/zeux/pugixml/releases/download/v1.13/pugixml-1.13.tar.gz
  SHA256 40c0b3914ec131485640fa57e55bf1136446026b41db91c1bef678186a12abbe
  INCLUDE src SOURCES src/pugixml.cpp)

if(WEALD_TESTS)
  find_package(GTest QUIET CONFIG)
  find_package(rapidcheck QUIET)
  if(NOT TARGET GTest::gmock OR NOT TARGET rapidcheck)
    set_property(GLOBAL APPEND PROPERTY weald_missing libgmock-dev libgtest-dev librapidcheck-dev)
  endif()
endif()

weald_stop_if_missing()
