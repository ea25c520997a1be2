#include "sample/format_table.h"

#include "sample/binary/binary.h"
#include "sample/gcov/gcov.h"
#include "sample/text/text.h"

static const char malformed[] = "Malformed sample profile data";

const pgo_sample_format_row pgo_sample_formats[PGO_SAMPLE_FORMAT_COUNT] = {
    [PGO_SAMPLE_EXTENDED] = {"extbinary", pgo_sample_sniff_extended, pgo_sample_read_extended,
                             pgo_sample_write_extended, .holds_contexts = true,
                             .holds_attributes = true, .holds_flags = true,
                             .malformed_heading = malformed},
    [PGO_SAMPLE_BINARY] = {"binary", pgo_sample_sniff_binary, pgo_sample_read_binary,
                           pgo_sample_write_binary, .asks_if_flow_sensitive = true,
                           .malformed_heading = malformed},
    [PGO_SAMPLE_COMPACT] = {"compbinary", pgo_sample_sniff_compact, pgo_sample_read_binary, NULL,
                            .asks_if_flow_sensitive = true, .malformed_heading = malformed},
    [PGO_SAMPLE_GCOV] = {"gcc", pgo_sample_sniff_gcov, pgo_sample_read_gcov, pgo_sample_write_gcov,
                         .refuses_md5s = true, .malformed_heading = malformed},
    [PGO_SAMPLE_TEXT] = {"text", pgo_sample_sniff_text, pgo_sample_read_text, pgo_sample_write_text,
                         .holds_contexts = true, .holds_attributes = true, .holds_vtables = true,
                         .asks_if_flow_sensitive = true},
};
