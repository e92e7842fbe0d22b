# Programs for working on readgate. None is in the default build, so that needs no test package.

# Makes a program of each file that matches `pattern`, named `prefix` and the file's stem, and the
# target `group` that builds them all. The remaining arguments are their libraries.
function(add_programs group pattern prefix)
    add_custom_target(${group})
    file(GLOB sources CONFIGURE_DEPENDS ${pattern})
    foreach(source ${sources})
        cmake_path(GET source STEM stem)
        add_executable(${prefix}${stem} EXCLUDE_FROM_ALL ${source})
        target_link_libraries(${prefix}${stem} PRIVATE ${ARGN})
        add_dependencies(${group} ${prefix}${stem})
        list(APPEND programs ${prefix}${stem})
    endforeach()
    set(${group} ${programs} PARENT_SCOPE)
endfunction()

add_library(plugin_static STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:plugin>)
target_link_libraries(plugin_static PUBLIC common)

file(GLOB support_sources CONFIGURE_DEPENDS tests/support/*.c)
add_library(support STATIC EXCLUDE_FROM_ALL ${support_sources})
target_link_libraries(support PUBLIC proxy plugin_static)
target_compile_definitions(support PUBLIC
    READGATE_SOURCE_DIR="${PROJECT_SOURCE_DIR}" READGATE_BUILD_DIR="${PROJECT_BINARY_DIR}")

add_programs(unit_tests tests/unit/test_*.c "" support cmocka)
foreach(program ${unit_tests})
    add_test(NAME ${program} COMMAND ${program})
endforeach()

# It stands in front of a sanitizer's allocator, so it must work before that is set up.
add_library(starve MODULE EXCLUDE_FROM_ALL tests/preload/starve.c)
target_include_directories(starve SYSTEM PRIVATE ${LIBRARIES_INCLUDE_DIRS})
set_target_properties(starve PROPERTIES
    PREFIX "" COMPILE_OPTIONS -fno-omit-frame-pointer LINK_OPTIONS "")

if(READGATE_SANITIZERS MATCHES fuzzer)
    add_programs(fuzzers tests/fuzz/fuzz_*.c "" support -fsanitize=fuzzer)
else()
    add_library(replay OBJECT EXCLUDE_FROM_ALL tests/fuzz/replay.c)
    target_link_libraries(replay PUBLIC support)
    add_programs(fuzzers tests/fuzz/fuzz_*.c "" replay)
endif()
foreach(program ${fuzzers})
    string(REGEX REPLACE "^fuzz_" "" name ${program})
    file(GLOB inputs CONFIGURE_DEPENDS tests/fuzz/inputs/${name}/*)
    add_test(NAME ${program} COMMAND ${program} ${inputs})
endforeach()

add_programs(benchmarks tests/bench/*.c "" support pg_query)

# An example sees the public headers alone, as another host of the plugin would.
add_library(public_headers INTERFACE)
target_include_directories(public_headers INTERFACE common/include)
add_programs(examples examples/*.c example_ public_headers ${CMAKE_DL_LIBS})
