/* documents SEED ROUNDS: writes made-up documents with LibYAML and loads them again. The seed picks
 * their shapes and contents. */
#include "corpus.h"

#include <stdlib.h>

#include <yaml.h>

enum { DEPTH = 5, WIDEST = 8, LONGEST = 1 << 23 };

static unsigned char text[LONGEST];

/* Mostly a word or a few, at times a paragraph. */
static int add_scalar(yaml_document_t *document, uint64_t *seed)
{
    yaml_char_t value[200];
    int size = 1 + below(seed, below(seed, 8) ? 16 : (int)sizeof value);
    const char *from = corpus + below(seed, CORPUS - size);
    for (int i = 0; i < size; i++)
        value[i] = from[i] == '\n' || (from[i] >= ' ' && from[i] <= '~') ? from[i] : '_';
    return yaml_document_add_scalar(document, NULL, value, size, YAML_ANY_SCALAR_STYLE);
}

static int add_sequence(yaml_document_t *document, int depth, uint64_t *seed);
static int add_mapping(yaml_document_t *document, int depth, uint64_t *seed);

static int add_node(yaml_document_t *document, int depth, uint64_t *seed)
{
    if (depth == 0 || below(seed, 3) == 0)
        return add_scalar(document, seed);
    return (below(seed, 2) ? add_sequence : add_mapping)(document, depth - 1, seed);
}

static int add_sequence(yaml_document_t *document, int depth, uint64_t *seed)
{
    int node = yaml_document_add_sequence(
        document, NULL, depth ? YAML_BLOCK_SEQUENCE_STYLE : YAML_FLOW_SEQUENCE_STYLE);
    for (int left = below(seed, WIDEST); left >= 0; left--)
        yaml_document_append_sequence_item(document, node, add_node(document, depth, seed));
    return node;
}

static int add_mapping(yaml_document_t *document, int depth, uint64_t *seed)
{
    int node = yaml_document_add_mapping(document, NULL, YAML_BLOCK_MAPPING_STYLE);
    for (int left = below(seed, WIDEST); left >= 0; left--) {
        int key = add_scalar(document, seed);
        yaml_document_append_mapping_pair(document, node, key, add_node(document, depth, seed));
    }
    return node;
}

/* Frees the document, and gives the size of its text. */
static size_t save(yaml_document_t *document)
{
    yaml_emitter_t emitter;
    size_t size = 0;
    yaml_emitter_initialize(&emitter);
    yaml_emitter_set_output_string(&emitter, text, sizeof text, &size);
    if (!yaml_emitter_dump(&emitter, document) || !yaml_emitter_close(&emitter))
        abort();
    yaml_emitter_delete(&emitter);
    return size;
}

static void load(yaml_document_t *document, size_t size)
{
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, text, size);
    if (!yaml_parser_load(&parser, document))
        abort();
    yaml_parser_delete(&parser);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    uint64_t seed = strtoull(argv[1], NULL, 10), sum = 0;
    make_corpus(&seed);
    for (long round = strtol(argv[2], NULL, 10); round > 0; round--) {
        yaml_document_t document;
        yaml_document_initialize(&document, NULL, NULL, NULL, 1, 1);
        add_mapping(&document, DEPTH - 1, &seed);
        long nodes = document.nodes.top - document.nodes.start;
        size_t size = save(&document);
        load(&document, size);
        if (document.nodes.top - document.nodes.start != nodes)
            abort();
        yaml_document_delete(&document);
        sum = sum * 31 + size;
    }
    printf("%llu\n", (unsigned long long)sum);
    return 0;
}
