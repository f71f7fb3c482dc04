pybind11_add_module(_splitter module.cpp)
target_compile_options(_splitter PRIVATE -Wall)
install(TARGETS _splitter LIBRARY DESTINATION pysetops/io)
