/* What a look found amiss, in words. */
#include "informatica/look.h"

#include "base/text.h"

enum {
	NAMED_TABLES = 20,
};

char *look_particulars(const Look *look)
{
	const GPtrArray *tables = look->failed_tables;

	if (tables->len == 0)
		return g_strdup(look->message);

	GString *text = g_string_new(NULL);

	g_string_printf(text, "%u table%s failed", tables->len, plural(tables->len));
	for (size_t i = 0; i < MIN(tables->len, NAMED_TABLES); i++)
		g_string_append_printf(text, "%s %s", i ? "," : ":",
				       (const char *)tables->pdata[i]);
	if (tables->len > NAMED_TABLES)
		g_string_append_printf(text, " and %u more", tables->len - NAMED_TABLES);
	if (look->message)
		g_string_append_printf(text, "; %s", look->message);
	return g_string_free(text, false);
}

char *look_trouble(const Look *look)
{
	const bool fine = look->state == INGESTION_DEPLOYED || look->state == INGESTION_CHANGING ||
			  look->state == INGESTION_RUNNING || look->state == INGESTION_COMPLETED;

	if (!look->status || (fine && look->recognised))
		return NULL;

	g_autofree char *particulars = look_particulars(look);

	return g_strdup_printf("Informatica reports the %sstatus '%s'%s%s",
			       look->recognised ? "" : "unfamiliar ", look->status,
			       particulars ? "; " : "", particulars ? particulars : "");
}
