/* The reads that are under way, and what becomes of their answers. */
#include "engine/polling/internal.h"

#define LONGEST_TARGET_REST MINUTE
#define LIST_FAILURES_TO_REST 2
#define LIST_REST (10 * MINUTE)

typedef struct {
	ReadId id;
	Account *account;
	const JobKind *kind;
	Target *target; /* these two are NULL for a read that is the caller's own */
	ListScope *scope;
	Target *subject; /* of such a read */
	Moment asked;    /* for the page that is awaited */
	bool api_worked; /* when it was sent */
	Spending cost;
	int64_t listed;
} PendingRead;

const char *polling_keep(Polling *polling, const char *text)
{
	char *copy = g_strdup(text);

	if (copy)
		g_ptr_array_add(polling->kept, copy);
	return copy;
}

static PendingRead *send_read(Account *account, Read read)
{
	Polling *polling = account->polling;
	PendingRead *pending = g_new(PendingRead, 1);

	*pending = (PendingRead){
		.account = account,
		.kind = read.kind,
		.asked = clock_moment(account->clock),
		.api_worked = account->failures == 0,
	};
	read.id = pending->id = pending->asked.serial;
	read.account = account->name;
	g_hash_table_insert(polling->pending, &pending->id, pending);
	read.handle = polling_keep(polling, read.handle);
	read.key = polling_keep(polling, read.key);
	g_array_append_val(polling->reads, read);
	account->reads_in_flight++;
	account_spend(account, ONE_READ);
	return pending;
}

/* Its answer is for the caller to take. */
ReadId polling_send(Account *account, Read read)
{
	PendingRead *pending = send_read(account, read);

	pending->subject = target_find(account, read.kind, read.subject);
	return pending->id;
}

/* An execution that began after the latest stamp must be waited out, whoever asked to know. */
void polling_history_read(Polling *polling, ReadId read, const Execution *executions, size_t count)
{
	Target *target = ((PendingRead *)g_hash_table_lookup(polling->pending, &read))->subject;

	for (size_t i = 0; i < count; i++)
		if (!executions[i].ended &&
		    executions[i].began > stamps_latest(target->last_observation.stamps))
			target_assume_busy(target);
}

static void cover(Target *target, const PendingRead *pending)
{
	target->asked = pending->asked;
	target->read = pending->id;
	target->interval = 0;
	if (target->read_at <= pending->asked.tick)
		target->read_at = TIME_NEVER;
}

void read_one(Target *target)
{
	const Account *account = target->account;
	/* Our own clock may have been stepped across a restart. */
	const bool dated = target->demand.earliest != TIME_NONE;
	const Read read = {
		.kind = target->kind,
		.scope = READ_ONE,
		.subject = target->key,
		.handle = target->handle,
		.key = target->start_key,
		.since = dated ? target->demand.earliest
			       : evidence_vendor_time(account, target->demand.began),
		.until = dated ? TIME_NONE : evidence_vendor_time(account, account->clock->now.tick)
	};
	PendingRead *pending = send_read(target->account, read);

	pending->target = target;
	cover(target, pending);
}

void read_list(Account *account, ListScope *scope)
{
	const Read read = { .kind = account->listed_kind,
			    .scope = scope->group ? READ_GROUP : READ_ALL,
			    .subject = scope->group,
			    .with_names = account->has_names };
	PendingRead *pending = send_read(account, read);

	pending->scope = scope;
	scope->in_flight++;
	scope->asked_at = pending->asked.tick;
	FOR_EACH(Target, target, account->followed)
		if (target->demand.polled && target_is_listed(target) &&
		    (!scope->group || target->group == scope))
			cover(target, pending);
}

static void claim_bytes(PendingRead *pending)
{
	pending->cost.bytes += pending->account->reply_bytes;
	pending->account->reply_bytes = 0;
}

void polling_observed(Polling *polling, ReadId read_id, const Page *page)
{
	PendingRead *pending = g_hash_table_lookup(polling->pending, &read_id);
	const int64_t number = ++polling->clock->serial;

	evidence_note_date(pending->account, pending->account->reply_date, pending->asked.tick);
	polling->only_page = polling->only_page == 0 ? number : PAGE_MIXED;
	for (size_t i = 0; i < page->count; i++) {
		Target *target = target_observe(pending->account, pending->kind, &page->items[i],
						pending->asked, number);

		if (target && pending->scope)
			target->unlisted = false;
		if (target)
			target_mark_updated(target);
	}
	claim_bytes(pending);
	pending->account->reply_date = TIME_NONE;
	pending->cost.requests = ++pending->cost.reads;
	pending->listed += (int64_t)page->listed;
	pending->asked = clock_moment(polling->clock);
}

/* The read did not show the target, so whoever waited for it must ask again. */
static void miss(Target *target, const PendingRead *pending, bool complete)
{
	if (target->read != pending->id || target->last_observation.asked.serial >= pending->id ||
	    target->alias)
		return;

	const Tick now = target->account->clock->now.tick;

	target->asked = target->last_observation.asked;
	if (pending->scope && complete) {
		target->unlisted = true;
	} else {
		target->not_before =
			now + doubled(SECOND / 2, target->failures++, LONGEST_TARGET_REST);
		target->missed_at = now;
	}
	target_mark_updated(target);
	if (pending->scope && complete)
		target_request_read(target, target->asked, now);
}

static void end_list(PendingRead *pending, bool complete)
{
	Account *account = pending->account;
	ListScope *scope = pending->scope;

	scope->in_flight--;
	if (complete) {
		claim_bytes(pending);
		scope->cost = pending->cost;
		scope->listed = pending->listed;
		scope->failures = 0;
	} else if (pending->api_worked && ++scope->failures >= LIST_FAILURES_TO_REST) {
		/* Single reads work where this list does not. */
		scope->not_before = account->clock->now.tick + LIST_REST;
	}

	for (size_t i = 0; i < account->followed->len; i++)
		miss(account->followed->pdata[i], pending, complete);
}

void polling_read_ended(Polling *polling, ReadId read_id, bool complete)
{
	PendingRead *pending = g_hash_table_lookup(polling->pending, &read_id);

	pending->account->reads_in_flight--;
	if (pending->scope)
		end_list(pending, complete);
	else if (pending->target)
		miss(pending->target, pending, complete);
	g_hash_table_remove(polling->pending, &read_id);
}
