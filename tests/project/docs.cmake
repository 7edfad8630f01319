# Compiles the C++ shown in the docs. A block with a main() must be examples/quickstart.cpp, word for word. One that
# says so stays at file scope. Any other becomes the body of a function that has what docs_prelude.hpp declares.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
list(FILTER pages EXCLUDE REGEX "/recipes[.]md$") # recipes.cmake runs those.
set(quickstart_file ${PROJECT_SOURCE_DIR}/examples/quickstart.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages} ${quickstart_file})
file(READ ${quickstart_file} quickstart)
set(code "#include \"project/docs_prelude.hpp\"\n")
set(cuda_code "#include \"project/docs_prelude.cuh\"\n")
set(count 0)
foreach(page ${pages})
    file(READ ${page} text)
    while(text MATCHES "```cpp\n([^`]*)```(.*)")
        set(block "${CMAKE_MATCH_1}")
        set(text "${CMAKE_MATCH_2}")
        math(EXPR count "${count} + 1")
        if(block MATCHES "^// At file scope")
            string(APPEND code "${block}")
        elseif(NOT block MATCHES "int main")
            string(APPEND code "// ${page}\nvoid block_${count}() {\n${block}}\n")
        elseif(NOT block STREQUAL quickstart)
            string(APPEND code "#error The program in ${page} differs from examples/quickstart.cpp\n")
        endif()
    endwhile()
    file(READ ${page} text)
    while(text MATCHES "```cuda\n([^`]*)```(.*)")
        math(EXPR count "${count} + 1")
        string(APPEND cuda_code "void block_${count}(cudaStream_t stream) {\n${CMAKE_MATCH_1}}\n")
        set(text "${CMAKE_MATCH_2}")
    endwhile()
endforeach()
file(CONFIGURE OUTPUT docs.cpp CONTENT "${code}" @ONLY)
add_library(docs OBJECT ${CMAKE_CURRENT_BINARY_DIR}/docs.cpp)
target_link_libraries(docs PRIVATE tensorloader::idx tensorloader::npz tensorloader::csv tensorloader::more_images
    tensorloader::datarepo tensorloader::train tensorloader::dlpack tensorloader::mpi)
target_include_directories(docs PRIVATE .)
# The blocks name results that they do not go on to use.
target_compile_options(docs PRIVATE -O0 -w)
target_compile_definitions(docs PRIVATE TENSORLOADER_COMPILED)
target_precompile_headers(docs REUSE_FROM shared_headers)

# The block that needs libtorch is marked c++.
if(TARGET tensorloader::torch)
    file(READ ${PROJECT_SOURCE_DIR}/docs/interop.md text)
    string(REGEX MATCH "```c[+][+]\n([^`]*)```" ignored "${text}")
    file(CONFIGURE OUTPUT torch_docs.cpp @ONLY CONTENT "#include <tensorloader/ext/torch.hpp>
#include <tensorloader/tensorloader.hpp>
#include <torch/torch.h>
namespace tl = tensorloader;
void block(tl::DataLoader<tl::AnyDataset>& loader, torch::nn::Sequential net, torch::optim::SGD& optimizer) {\n${CMAKE_MATCH_1}}\n")
    add_library(torch_docs OBJECT ${CMAKE_CURRENT_BINARY_DIR}/torch_docs.cpp)
    target_link_libraries(torch_docs PRIVATE tensorloader::torch)
    target_compile_options(torch_docs PRIVATE -O0 -w)
endif()

if(cuda_found)
    file(CONFIGURE OUTPUT cuda_docs.cu CONTENT "${cuda_code}" @ONLY)
    add_library(cuda_docs OBJECT ${CMAKE_CURRENT_BINARY_DIR}/cuda_docs.cu)
    target_link_libraries(cuda_docs PRIVATE tensorloader)
    # Nothing links this object, so it need not compile the definitions that other tests do.
    target_compile_definitions(cuda_docs PRIVATE TENSORLOADER_COMPILED TENSORLOADER_CUDA_COMPILED)
    target_include_directories(cuda_docs PRIVATE .)
endif()
