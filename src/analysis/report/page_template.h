/* The page around its data. cmake/Page.cmake makes these from the files in report/page/. */
#ifndef PGO_REPORT_PAGE_TEMPLATE_H
#define PGO_REPORT_PAGE_TEMPLATE_H

extern const char pgo_page_before_data[], pgo_page_after_data[];

#endif
