cmake_minimum_required(VERSION 3.26...4.1)
project(pysetops LANGUAGES CXX)

set(PYSETOPS_CUDA AUTO CACHE STRING "Build the CUDA back end: AUTO (if nvcc is found), ON or OFF")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module NumPy)
find_package(pybind11 CONFIG REQUIRED)

# Arrow's wheel has the headers of DLPack and xxHash. Nothing links against it.
execute_process(COMMAND ${Python_EXECUTABLE} -c "import pyarrow; print(pyarrow.get_include())"
                OUTPUT_VARIABLE ARROW_HEADERS OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

# Written once, and compiled by each back end against its own backend.hpp.
file(GLOB_RECURSE COMMON_SOURCES CONFIGURE_DEPENDS native/common/*.cpp)

function(add_backend name)
  pybind11_add_module(${name} ${PROJECT_SOURCE_DIR}/native/bindings/module.cpp ${COMMON_SOURCES} ${ARGN})
  target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/native)
  target_include_directories(${name} SYSTEM PRIVATE ${Python_NumPy_INCLUDE_DIRS} ${ARROW_HEADERS})
  target_compile_definitions(${name} PRIVATE PS_MODULE=${name} NPY_TARGET_VERSION=NPY_2_0_API_VERSION)
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wall>)
  install(TARGETS ${name} LIBRARY DESTINATION pysetops)
endfunction()

add_subdirectory(native/cpu)
add_subdirectory(native/text)

if(PYSETOPS_CUDA STREQUAL "AUTO")
  include(CheckLanguage)
  check_language(CUDA)
  set(PYSETOPS_CUDA ${CMAKE_CUDA_COMPILER})
endif()
if(PYSETOPS_CUDA)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90-real 100-real 120)
  endif()
  enable_language(CUDA)
  add_subdirectory(native/cuda)
endif()
