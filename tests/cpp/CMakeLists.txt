set(WEALD_TEST_FLAGS "" CACHE STRING "Further compiler flags for the tests' own code")

add_custom_target(weald_tests)

# One program for each folder, as the folders mirror src/.
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
foreach(folder ${folders})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  if(NOT sources)
    continue()
  endif()
  add_executable(${folder}_test ${sources})
  target_include_directories(${folder}_test PRIVATE ${PROJECT_SOURCE_DIR}/src .)
  target_compile_options(${folder}_test PRIVATE ${WEALD_TEST_FLAGS})
  target_link_libraries(${folder}_test PRIVATE
    weald weald_dependencies GTest::gmock GTest::gtest_main rapidcheck)
  add_dependencies(weald_tests ${folder}_test)
  add_test(NAME ${folder} COMMAND ${folder}_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
