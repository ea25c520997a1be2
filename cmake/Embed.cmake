# Adds the text of a file to a target, as the C string `symbol` that `header` declares.
function(pgokit_embed_text target header symbol path)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} digits HEX)
  string(REGEX REPLACE ".." "\\\\x\\0" bytes "${digits}")
  file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/${symbol}.c
       CONTENT "#include \"${header}\"\nconst char ${symbol}[] = \"${bytes}\";\n")
  target_sources(${target} PRIVATE ${PROJECT_BINARY_DIR}/${symbol}.c)
endfunction()
