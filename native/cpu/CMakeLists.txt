find_package(Threads REQUIRED)
add_backend(_cpu avx2.cpp avx512.cpp device.cpp hash_join.cpp pool.cpp sets.cpp sort.cpp sort_keys.cpp text.cpp)
target_sources(_cpu PRIVATE queries.cpp similarity.cpp)
target_link_libraries(_cpu PRIVATE Threads::Threads)
