# Turns the blocks of docs/recipes.md into the function run_recipe, which io/recipes_test.cpp calls.
set(page ${PROJECT_SOURCE_DIR}/docs/recipes.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
file(READ ${page} text)
set(code "")
foreach(header io/cifar io/csv io/images io/npy tensorloader)
    string(APPEND code "#include <tensorloader/${header}.hpp>\n")
endforeach()
string(APPEND code "#include <sstream>\nnamespace tl = tensorloader;\nstd::string run_recipe(int number, tl::Index& rows) {\n")
set(count 0)
while(text MATCHES "```cpp\n([^`]*)```(.*)")
    set(text "${CMAKE_MATCH_2}")
    string(APPEND code "if (number == ${count}) {\n${CMAKE_MATCH_1}
for (auto& batch : loader) rows += batch.size();
std::ostringstream fields;
for (const tl::Field& field : loader.schema()) fields << field << \"; \";
return fields.str();\n}\n")
    math(EXPR count "${count} + 1")
endwhile()
file(CONFIGURE OUTPUT recipes.cpp CONTENT "${code}return \"there is no such recipe\";\n}\n" @ONLY)
suite(recipes SOURCES io/recipes_test.cpp ${CMAKE_CURRENT_BINARY_DIR}/recipes.cpp COMPONENTS csv images)
