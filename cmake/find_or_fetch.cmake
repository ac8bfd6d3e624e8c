# weald_dependency(NAME ...) adds a library to the target `weald_dependencies`: the system's if it
# has one, and otherwise a pinned release, which is compiled into weald itself.
#
#   PACKAGE, TARGET     how CMake finds it; or
#   MODULES             how pkg-config finds it
#   DEBIAN              the package that installs it
#   URL, SHA256         the release
#   INCLUDE, SOURCES, DEFINE   how to build the release; paths are within it, and may be patterns
include(FetchContent)
find_package(PkgConfig QUIET)

add_library(weald_dependencies INTERFACE)

function(weald_download url archive)
  if(EXISTS ${archive} OR NOT WEALD_FETCH OR FETCHCONTENT_FULLY_DISCONNECTED)
    return()
  endif()
  # FetchContent would stop at a failed download, before naming all that is missing.
  message(STATUS "Downloading ${url}")
  file(DOWNLOAD ${url} ${archive}.part STATUS status TLS_VERIFY ON TIMEOUT 120)
  if(status MATCHES "^0;")
    file(RENAME ${archive}.part ${archive})
  endif()
endfunction()

function(weald_dependency name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "TARGET;DEBIAN;URL;SHA256"
    "PACKAGE;MODULES;INCLUDE;SOURCES;DEFINE")
  string(TOUPPER weald_${name} content)
  # As everywhere in FetchContent, FETCHCONTENT_SOURCE_DIR_WEALD_<NAME> names an unpacked release.
  if(NOT FETCHCONTENT_SOURCE_DIR_${content})
    if(arg_PACKAGE)
      find_package(${arg_PACKAGE} QUIET)
    elseif(PKG_CONFIG_FOUND)
      pkg_check_modules(weald_${name} QUIET IMPORTED_TARGET ${arg_MODULES})
      set(arg_TARGET PkgConfig::weald_${name})
    endif()
    if(TARGET "${arg_TARGET}")
      target_link_libraries(weald_dependencies INTERFACE ${arg_TARGET})
      set_property(GLOBAL APPEND PROPERTY weald_system_modules ${arg_MODULES})
      return()
    endif()

    set(archive ${PROJECT_BINARY_DIR}/downloads/${name}.tar.gz)
    weald_download(${arg_URL} ${archive})
    if(NOT EXISTS ${archive})
      set_property(GLOBAL APPEND PROPERTY weald_missing ${arg_DEBIAN})
      return()
    endif()
  endif()

  # Naming a folder that does not exist keeps the release's own build and install rules out.
  FetchContent_Declare(weald_${name} URL "${archive}" URL_HASH SHA256=${arg_SHA256}
    SOURCE_SUBDIR none DOWNLOAD_EXTRACT_TIMESTAMP OFF)
  FetchContent_MakeAvailable(weald_${name})
  list(TRANSFORM arg_INCLUDE PREPEND ${weald_${name}_SOURCE_DIR}/)
  list(TRANSFORM arg_SOURCES PREPEND ${weald_${name}_SOURCE_DIR}/)
  target_include_directories(weald_dependencies SYSTEM INTERFACE ${arg_INCLUDE})
  if(arg_SOURCES)
    file(GLOB sources ${arg_SOURCES})
    add_library(weald_${name} OBJECT ${sources})
    set_target_properties(weald_${name} PROPERTIES UNITY_BUILD OFF C_VISIBILITY_PRESET hidden)
    target_compile_definitions(weald_${name} PRIVATE ${arg_DEFINE})
    target_compile_options(weald_${name} PRIVATE -w)
    target_link_libraries(weald_${name} PRIVATE weald_dependencies)
    set_property(GLOBAL APPEND PROPERTY weald_fetched_objects $<TARGET_OBJECTS:weald_${name}>)
  endif()
endfunction()

function(weald_stop_if_missing)
  get_property(missing GLOBAL PROPERTY weald_missing)
  if(missing)
    if(NOT PKG_CONFIG_FOUND)
      list(APPEND missing pkg-config)
    endif()
    list(JOIN missing " " missing)
    message(FATAL_ERROR "Some libraries are not installed and could not be downloaded. "
      "On Debian or Ubuntu, this installs them:\n  sudo apt-get install ${missing}")
  endif()
endfunction()
