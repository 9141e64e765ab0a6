#include "config/config.h"

#include "base/text.h"

enum {
	PATH_CHARACTERS = 1000,
	CAUSE_CHARACTERS = 600,
};

static void remark_clear(void *data)
{
	Remark *remark = data;

	g_free(remark->file);
	g_free(remark->job);
	g_free(remark->cause);
}

GArray *remarks_new(void)
{
	GArray *remarks = g_array_new(false, false, sizeof(Remark));

	g_array_set_clear_func(remarks, remark_clear);
	return remarks;
}

void remarks_add(GArray *remarks, Place place, const char *job, const char *cause)
{
	const Remark remark = {
		.file = text_printable(place.file, PATH_CHARACTERS),
		.line = place.line,
		.job = g_strdup(job),
		.cause = text_printable(cause, CAUSE_CHARACTERS),
	};

	g_array_append_val(remarks, remark);
}

char *remark_text(const Remark *remark, const char *label)
{
	if (remark->line == 0)
		return g_strdup_printf("%s: %s%s", remark->file, label, remark->cause);
	return g_strdup_printf("%s:%u: %s%s", remark->file, remark->line, label, remark->cause);
}
