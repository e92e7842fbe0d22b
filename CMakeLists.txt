cmake_minimum_required(VERSION 3.21)
project(readgate VERSION 0.1.0 LANGUAGES C
    DESCRIPTION "Read-only SQL gateway for AI agents")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
option(READGATE_WERROR "Treat warnings as errors" OFF)
set(READGATE_SANITIZERS "" CACHE STRING "The argument of -fsanitize, such as address,undefined")

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(CheckPIESupported)
check_pie_supported()
include(GNUInstallDirs)

# The program looks for its plugin beside itself, then here. The path is relative to the program,
# so an installed tree can be moved.
set(plugin_install_dir lib/readgate)
file(RELATIVE_PATH plugin_dir /${CMAKE_INSTALL_BINDIR} /${plugin_install_dir})

add_compile_definitions(_GNU_SOURCE
    READGATE_VERSION="${PROJECT_VERSION}" READGATE_PLUGIN_DIR="${plugin_dir}")
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wvla -Wundef
    -Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings $<$<BOOL:${READGATE_WERROR}>:-Werror>)
if(CMAKE_BUILD_TYPE STREQUAL Release)
    add_compile_options(-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -fstack-protector-strong
        -fstack-clash-protection -fno-plt)
    add_link_options(LINKER:-z,relro,-z,now,-z,noexecstack,--as-needed)
    if(CMAKE_C_COMPILER_ID STREQUAL GNU)
        # The check is many small functions, and inlining more of them makes it 5% quicker.
        set(inlining --param=max-inline-insns-auto=60 --param=inline-unit-growth=100)
        add_compile_options(${inlining})
        add_link_options(${inlining})
    endif()
endif()
if(READGATE_SANITIZERS)
    add_compile_options(-fsanitize=${READGATE_SANITIZERS} -fno-sanitize-recover=all
        -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${READGATE_SANITIZERS})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
    libevent libevent_openssl libmariadb sqlite3 libcjson libconfig openssl)

file(GLOB_RECURSE common_sources CONFIGURE_DEPENDS common/*.c)
add_library(common STATIC ${common_sources})
target_include_directories(common PUBLIC ${PROJECT_SOURCE_DIR} common/include)

file(GLOB_RECURSE plugin_sources CONFIGURE_DEPENDS plugin/*.c)
add_library(plugin OBJECT ${plugin_sources})
target_link_libraries(plugin PUBLIC common)
add_library(readgate_policy MODULE)
target_link_libraries(readgate_policy PRIVATE plugin)
set_target_properties(readgate_policy PROPERTIES PREFIX "")
install(TARGETS readgate_policy DESTINATION ${plugin_install_dir})

file(GLOB_RECURSE proxy_sources CONFIGURE_DEPENDS proxy/*.c)
list(FILTER proxy_sources EXCLUDE REGEX "/cli/main\\.c$")
add_library(proxy STATIC ${proxy_sources})
target_link_libraries(proxy PUBLIC common PkgConfig::LIBRARIES Threads::Threads ${CMAKE_DL_LIBS} m)
add_executable(readgate proxy/cli/main.c)
target_link_libraries(readgate PRIVATE proxy)
install(TARGETS readgate)

include(cmake/packaging.cmake)

enable_testing()
include(cmake/development.cmake)
