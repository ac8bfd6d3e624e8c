find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# One program for each folder, as the folders mirror src/.
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
foreach(folder ${folders})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  if(NOT sources)
    continue()
  endif()
  add_executable(${folder}_test ${sources})
  target_include_directories(${folder}_test PRIVATE ${PROJECT_SOURCE_DIR}/src .)
  target_link_libraries(${folder}_test PRIVATE
    weald weald_dependencies GTest::gmock GTest::gtest_main rapidcheck)
  add_test(NAME ${folder} COMMAND ${folder}_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
