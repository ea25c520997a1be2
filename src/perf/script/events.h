/* The lines in which perf spells out a record: "... PERF_RECORD_MMAP2 ...". */
#ifndef PGO_PERF_SCRIPT_EVENTS_H
#define PGO_PERF_SCRIPT_EVENTS_H

#include "perf/translator.h"

#define PGO_RECORD_MARK "PERF_RECORD_"

typedef enum pgo_event_line {
    PGO_LINE_IRRELEVANT,
    PGO_LINE_EVENT,
    PGO_LINE_BAD_MMAP,
} pgo_event_line;

/* The text after the first mark in `text`, to the end of its line; its data is NULL if none. */
pgo_str pgo_find_record_line(pgo_str text);

/* Both take what follows the mark. The event's path is borrowed, and its time is left alone. */
pgo_event_line pgo_parse_event(pgo_str text, pgo_event *event);
bool pgo_parse_access(pgo_str text, pgo_raw_sample *sample, uint64_t *address);

#endif
