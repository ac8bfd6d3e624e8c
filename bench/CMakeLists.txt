add_executable(weald_features EXCLUDE_FROM_ALL features.cpp)
target_link_libraries(weald_features PRIVATE weald::weald)
