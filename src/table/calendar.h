/* DAY is a company's ticker, and `week` may be last week's value. So a column with such a name is a
 * label of the rows only if its values bear the name out. */
#ifndef BREGMAN_TABLE_CALENDAR_H
#define BREGMAN_TABLE_CALENDAR_H

#include "table/schema.h"

/* Text and empty cells count as whole. */
bool bregman_is_whole(const struct bound_column *column, size_t rows);
/* Whether it is whole and counts the rows, follows the table's dates or, if there are none, stays
 * within the calendar's range. */
bool bregman_labels_rows(const struct binding *binding, const struct bound_column *column);

#endif
