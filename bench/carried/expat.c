/* expat FILE ROUNDS: parses an XML document with Expat, with and without namespaces. */
#include "whole_file.h"

#include <expat.h>

static void on_element(void *sum, const char *name, const char **attributes)
{
    for (*(size_t *)sum += (size_t)name[0]; *attributes; attributes++)
        *(size_t *)sum += (size_t)attributes[0][0];
}

static void on_text(void *sum, const char *text, int size)
{
    *(size_t *)sum += (size_t)size + (size_t)text[0];
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    size_t size, sum = 0;
    const char *text = whole_file(argv[1], &size);
    for (long round = strtol(argv[2], NULL, 10); round > 0; round--) {
        XML_Parser parser = round % 2 ? XML_ParserCreateNS(NULL, '|') : XML_ParserCreate(NULL);
        XML_SetHashSalt(parser, 1);
        XML_SetUserData(parser, &sum);
        XML_SetStartElementHandler(parser, on_element);
        XML_SetCharacterDataHandler(parser, on_text);
        if (XML_Parse(parser, text, (int)size, 1) != XML_STATUS_OK)
            return 1;
        XML_ParserFree(parser);
    }
    printf("%zu\n", sum);
    return 0;
}
