/* Takes what a read showed into what is known of its target. */
#include "base/text.h"
#include "engine/polling/internal.h"

static void track_execution(Target *target)
{
	const LastObservation *last = &target->last_observation;

	if (last->activity == ACTIVITY_BUSY) {
		/* Stamps that have moved meanwhile belong to an execution before this one. */
		if (stamps_moved(last->stamps, target->stamps_before))
			target->unsettled = false;
		target_assume_busy(target);
		target->busy_seen = last->asked;
		return;
	}
	if (!target->unsettled)
		return;
	/* A deferral from before it says nothing of its end. */
	const bool old_deferral =
		last->deferred_until == target->deferred_before ||
		last->deferred_until < evidence_vendor_time(target->account, target->busy_since);
	const bool undecided = last->activity == ACTIVITY_IDLE ||
			       (last->activity == ACTIVITY_DEFERRED && old_deferral);
	const bool unstamped = undecided && !last->undated && !evidence_stamps_its_end(target);

	target->idle_since = MIN(target->idle_since, last->asked.tick);
	target->unsettled = unstamped && last->asked.tick < target->idle_since + GRACE;
	target->unstamped_at = unstamped ? last->asked.tick : 0;
}

static Target *identify(Account *account, const JobKind *kind, const Observation *observation)
{
	Target *target = target_find(account, kind, observation->id);

	for (size_t i = 0; i < G_N_ELEMENTS(observation->names); i++) {
		Target *named = target_find(account, kind, observation->names[i]);

		if (!named || named == target || (target && named->alias == target))
			continue;
		target = named->alias = target_get(account, kind, observation->id);
		named->asked = named->last_observation.asked;
		target_mark_updated(named);
	}
	return target;
}

static ListScope *account_group(Account *account, const char *name)
{
	ListScope *group = g_hash_table_lookup(account->groups, name);

	if (!group) {
		group = g_new0(ListScope, 1);
		group->group = g_strdup(name);
		g_hash_table_insert(account->groups, group->group, group);
	}
	return group;
}

static void join_group(Target *target, const char *name)
{
	if (!name || (target->group && g_str_equal(target->group->group, name)))
		return;
	if (target->group)
		target->group->members--;
	target->group = account_group(target->account, name);
	target->group->members++;
}

static void take_state(Target *target, const Observation *observation, Stamps stamps)
{
	LastObservation *last = &target->last_observation;

	if (stamps_moved(stamps, last->stamps))
		target->unstamped_at = 0;
	last->activity = observation->activity;
	last->stamps = stamps;
	last->outcome = observation->outcome;
	last->unchanged = observation->unchanged;
	last->undated = observation->outcome != OUTCOME_NONE && !observation->stamps.succeeded &&
			!observation->stamps.failed;
	/* The same time may come with fewer digits, or again from a replica after a start. */
	if (last->activity != ACTIVITY_BUSY &&
	    last->deferred_until / SECOND != observation->deferred_until / SECOND)
		last->deferred_until = observation->deferred_until;
	last->full_load = observation->full_load;
	text_set(&last->detail, observation->detail);
	text_set(&last->url, observation->url);
	target->known_to_exist = true;
	target->unreadable_since = TIME_NEVER;

	if (target->start_key && !target->handle && observation->external_id &&
	    moment_after(last->asked, target->started))
		target->handle = g_strdup(observation->external_id);
	join_group(target, observation->group);
	track_execution(target);
}

/* A reply that a later one has overtaken may be the only sign that an execution took place. */
static void take_late_reply(Target *target, const Observation *observation, Moment asked)
{
	if (observation->activity != ACTIVITY_BUSY || moment_after(target->busy_seen, asked) ||
	    stamps_moved(target->last_observation.stamps, observation->stamps))
		return;
	target->busy_seen = asked;
	target_mark_updated(target);
}

/* Returns the target, unless it is none of ours or more recent things are known of it. */
Target *target_observe(Account *account, const JobKind *kind, const Observation *observation,
		       Moment asked, int64_t page)
{
	Target *target = identify(account, kind, observation);
	Stamps stamps;

	if (target && moment_after(target->last_observation.asked, asked)) {
		take_late_reply(target, observation, asked);
		return NULL;
	}
	if (!target || !evidence_admit(target, observation, asked, &stamps))
		return NULL;

	LastObservation *last = &target->last_observation;

	last->asked = asked;
	last->at = account->clock->now.tick;
	last->page = page;
	last->obstacle = observation->obstacle;
	text_set(&last->remedy, observation->remedy);
	if (target_is_unreadable(target))
		target->unreadable_since = MIN(target->unreadable_since, asked.tick);
	else
		take_state(target, observation, stamps);
	if (moment_after(asked, target->asked))
		target->asked = asked;
	target->failures = 0;
	target->not_before = 0;
	return target;
}
