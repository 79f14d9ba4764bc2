# Finds and generates the library's sources. Every file compiles for every core: kernels for other
# cores come out empty, so the compiler's own target picks the kernel.
add_custom_target(sunsign_generated)
if(EXISTS ${PROJECT_SOURCE_DIR}/generated)
  # A release holds the generated files, so it builds without Python.
  set(SUNSIGN_GENERATED ${PROJECT_SOURCE_DIR}/generated)
  file(GLOB generated CONFIGURE_DEPENDS ${SUNSIGN_GENERATED}/*/*.c)
else()
  find_package(Python3 3.8 REQUIRED COMPONENTS Interpreter)
  set(SUNSIGN_GENERATED ${PROJECT_BINARY_DIR}/generated)
  file(GLOB_RECURSE scripts CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/codegen/*.py)
  set(generated ${scripts})
  list(FILTER generated INCLUDE REGEX "/gen_[^/]*$")
  list(TRANSFORM generated REPLACE "^.*/([^/]*)/gen_([^/]*)\\.py$" "${SUNSIGN_GENERATED}/\\1/\\2.c")
  add_custom_command(
    OUTPUT ${PROJECT_BINARY_DIR}/generated.stamp
    BYPRODUCTS ${generated}
    COMMAND Python3::Interpreter -B -m codegen ${SUNSIGN_GENERATED}
    COMMAND ${CMAKE_COMMAND} -E touch ${PROJECT_BINARY_DIR}/generated.stamp
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    DEPENDS ${scripts}
    VERBATIM)
  target_sources(sunsign_generated PRIVATE ${PROJECT_BINARY_DIR}/generated.stamp)
endif()

file(GLOB_RECURSE SUNSIGN_SOURCES CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/*.c)
file(GLOB_RECURSE SUNSIGN_INSECURE_SOURCES CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/insecure/*.c)
foreach(file IN LISTS generated)
  if(file MATCHES "/insecure/[^/]*$")
    list(APPEND SUNSIGN_INSECURE_SOURCES ${file})
  else()
    list(APPEND SUNSIGN_SOURCES ${file})
  endif()
endforeach()

# add_library() with the include paths, options and flags that every build of these sources needs.
function(sunsign_library name)
  add_library(${name} ${ARGN})
  add_dependencies(${name} sunsign_generated)
  set_target_properties(${name} PROPERTIES C_STANDARD 99)
  target_include_directories(${name}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>
    PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/insecure)
  foreach(option SUNSIGN_SMALL_TABLE SUNSIGN_NO_COUPONS SUNSIGN_DIRECT_READS)
    if(${option})
      target_compile_definitions(${name} PUBLIC ${option}=1)
    endif()
  endforeach()
  if(SUNSIGN_PLAN_HEADER)
    get_filename_component(plan ${SUNSIGN_PLAN_HEADER} ABSOLUTE BASE_DIR ${CMAKE_SOURCE_DIR})
    target_compile_definitions(${name} PRIVATE SUNSIGN_PLAN_HEADER="${plan}")
  endif()
  target_compile_options(${name} PRIVATE -ffunction-sections -fdata-sections)
  # A parent project with no build type and no -O of its own would get unoptimised signing.
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES AND NOT CMAKE_C_FLAGS MATCHES "-O")
    target_compile_options(${name} BEFORE PRIVATE $<IF:$<BOOL:${CMAKE_CROSSCOMPILING}>,-Os,-O2>)
  endif()
  if(SUNSIGN_STRICT)
    target_compile_options(${name} PRIVATE ${SUNSIGN_WARNINGS})
  endif()
endfunction()

set(SUNSIGN_WARNINGS -Wall -Wextra -Wshadow -Wconversion -Wvla -Wundef -Wcast-align
                     -Wstrict-prototypes -Wmissing-prototypes -Werror)
