if(TARGET acxxel-info)
  add_executable(acxxel-info-tests info_test.cpp)
  add_dependencies(acxxel-info-tests acxxel-info)
  acxxel_register_tests(acxxel-info-tests acxxel::acxxel
    nlohmann_json::nlohmann_json)
endif()
