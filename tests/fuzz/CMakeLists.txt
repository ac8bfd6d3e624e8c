# Instrumented code compiles slowly, so these take only the folders that they reach, each as a unit.
function(weald_fuzz_folder folder)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/table/(coded_[a-z]+|ranking)\\.cpp$") # Only training needs these.
  add_library(fuzz_${folder} OBJECT ${sources})
endfunction()

function(weald_fuzzer name)
  list(TRANSFORM ARGN PREPEND fuzz_)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE ${ARGN})
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endfunction()

include_directories($<TARGET_PROPERTY:weald,INCLUDE_DIRECTORIES>)
link_libraries(weald_dependencies)
foreach(folder base table read model store predict render)
  weald_fuzz_folder(${folder})
endforeach()
target_sources(fuzz_read PRIVATE ${PROJECT_SOURCE_DIR}/src/kernels/sort.cpp)
weald_fuzzer(table_fuzzer base table read)
weald_fuzzer(model_fuzzer base table model store predict render)
