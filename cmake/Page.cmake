# Sets `variable` to the content of the files, in order.
function(pgokit_join_files variable)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(joined "")
  foreach(path ${ARGN})
    file(READ ${path} text)
    string(APPEND joined "${text}")
  endforeach()
  set(${variable} "${joined}" PARENT_SCOPE)
endfunction()

# pgokit_embed_page(TARGET NAME FOLDER SCRIPT...) defines `const pgo_page_template pgo_NAME_page`
# (see page/embed.h). It is FOLDER/page.html with the parts of src/page/, then FOLDER/page.css and
# the scripts, in place of @STYLE@ and @SCRIPT@, and cut in two at @DATA@. @HEAD@ and @CONTROLS@
# stand for the markup that all pages share; the first has the place of the style.
function(pgokit_embed_page target name folder)
  set(parts elements.js numbers.js names.js address.js theme.js search.js table.js source.js)
  list(TRANSFORM parts PREPEND ${PROJECT_SOURCE_DIR}/src/page/)
  list(TRANSFORM ARGN PREPEND ${folder}/ OUTPUT_VARIABLE scripts)
  pgokit_join_files(script ${parts} ${scripts})
  pgokit_join_files(style ${PROJECT_SOURCE_DIR}/src/page/parts.css ${folder}/page.css)
  pgokit_join_files(page ${folder}/page.html)
  pgokit_join_files(head ${PROJECT_SOURCE_DIR}/src/page/head.html)
  pgokit_join_files(controls ${PROJECT_SOURCE_DIR}/src/page/controls.html)
  string(REPLACE "@HEAD@" "${head}" page "${page}")
  string(REPLACE "@CONTROLS@" "${controls}" page "${page}")
  string(REPLACE "@STYLE@" "${style}" page "${page}")
  string(REPLACE "@SCRIPT@" "'use strict';\n${script}" page "${page}")
  string(REGEX MATCH "^(.*)@DATA@(.*)$" page "${page}")
  string(HEX "${CMAKE_MATCH_1}" before)
  string(HEX "${CMAKE_MATCH_2}" after)
  foreach(half before after)
    string(REGEX REPLACE ".." "\\\\x\\0" ${half} "${${half}}")
  endforeach()

  set(source ${PROJECT_BINARY_DIR}/${name}_page.c)
  file(GENERATE OUTPUT ${source} CONTENT "#include \"page/embed.h\"
const pgo_page_template pgo_${name}_page = {\"${before}\", \"${after}\"};\n")
  target_sources(${target} PRIVATE ${source})
endfunction()
