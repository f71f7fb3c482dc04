find_package(CUDAToolkit REQUIRED)
set_source_files_properties(${COMMON_SOURCES} PROPERTIES LANGUAGE CUDA)
add_backend(_cuda batch.cu hash_join.cu merge.cu runtime.cu sort.cu)
set_target_properties(_cuda PROPERTIES CUDA_STANDARD 20 CUDA_RUNTIME_LIBRARY Static)
target_compile_definitions(_cuda PRIVATE PS_CUDA)
# 177 is for unused functions, which here are those that only the CPU calls.
target_compile_options(_cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda --expt-relaxed-constexpr --diag-suppress=177>)
target_sources(_cuda PRIVATE queries.cu similarity.cu)
target_link_libraries(_cuda PRIVATE CUDA::cudart_static)
