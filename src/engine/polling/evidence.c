/*
 * The rule of evidence, for every kind of job:
 * - What is known of a target never moves backwards because one reply did.
 * - A stamp is about our execution only if it lies between our start and the present, both by the
 *   vendor's own clock.
 * - The vendor's history, where it lists our execution, outranks the stamps.
 */
#include "engine/polling/evidence.h"

#define NANOS_PER_SECOND (SECOND * NANOS_PER_MILLI)
#define DRIFT 10000                  /* two clocks part by at most one millisecond in this many */
#define CLOCK_TOLERANCE (2 * SECOND) /* between the machines of one vendor */
#define LATEST_STAMP (10 * MINUTE)   /* how long after an end its stamp may still move */
#define SUSPICION HOUR

/* The vendor's clock */

/* The vendor's clock passed through that second at some time between the request and now. */
void evidence_note_date(Account *account, WallTime date, Tick asked)
{
	VendorClock *clock = &account->vendor_clock;
	const Tick now = account->clock->now.tick;
	const Millis drift = (now - clock->learnt_at) / DRIFT;
	const VendorClock shown = { now, date - now, date + SECOND - asked };
	const VendorClock both = { now, MAX(shown.least, clock->least - drift),
				   MIN(shown.most, clock->most + drift) };

	if (date == TIME_NONE)
		return;
	if (clock->learnt_at && both.least <= both.most)
		*clock = both;
	else if (clock->learnt_at && !clock->disputed && both.least > both.most + CLOCK_TOLERANCE)
		clock->disputed = true;
	else
		*clock = shown;
}

/* A date has whole seconds only, so our own clock is the sharper one while they agree closely. */
static VendorClock best_clock(const Account *account)
{
	const VendorClock *clock = &account->vendor_clock;
	const Millis own = account->clock->now.wall - account->clock->now.tick;

	if (clock->learnt_at && (own < clock->least - 1 || own > clock->most + 1 ||
				 clock->most - clock->least > CLOCK_TOLERANCE))
		return *clock;
	return (VendorClock){ clock->learnt_at, own, own };
}

/* The earliest that the vendor's clock can have shown then. */
WallTime evidence_vendor_time(const Account *account, Tick tick)
{
	return tick + best_clock(account).least;
}

/* When the execution just seen to be over ended: by its stamp, if that fits what we saw. */
Tick evidence_end_tick(const Target *target, int64_t stamp, Tick after)
{
	const Tick stamped = stamp / NANOS_PER_MILLI - best_clock(target->account).most;

	return stamped >= after && stamped <= target->last_observation.at
		       ? stamped
		       : target->last_observation.at;
}

/* Stamps */

/* Vendors write one time with more digits or fewer, even from one reply to the next. */
static int64_t resolution(int64_t stamp)
{
	int64_t unit = 1;

	while (unit < NANOS_PER_SECOND && stamp % (unit * 10) == 0)
		unit *= 10;
	return unit;
}

static bool is_later(int64_t stamp, int64_t other)
{
	return stamp > other && stamp - other >= MAX(resolution(stamp), resolution(other));
}

static bool predates(int64_t stamp, WallTime time)
{
	return (stamp + resolution(stamp) - 1) / NANOS_PER_MILLI < time;
}

int64_t stamps_latest(Stamps stamps)
{
	return MAX(stamps.succeeded, stamps.failed);
}

bool stamps_moved(Stamps now, Stamps before)
{
	return is_later(now.succeeded, before.succeeded) || is_later(now.failed, before.failed);
}

/* Where both have moved, the later one wins. */
bool stamps_show_success(Stamps now, Stamps before)
{
	return is_later(now.succeeded, before.succeeded) &&
	       (!is_later(now.failed, before.failed) || now.succeeded >= now.failed);
}

Stamps stamps_merged(Stamps a, Stamps b)
{
	return (Stamps){ MAX(a.succeeded, b.succeeded), MAX(a.failed, b.failed) };
}

/* Replies */

/* 0 for a stamp from the vendor's future. */
static int64_t plausible(Target *target, int64_t stamp, Tick asked)
{
	const Account *account = target->account;
	const Tick now = account->clock->now.tick;
	const WallTime present =
		MAX(now + best_clock(account).most, account->reply_date + SECOND + now - asked);
	const Millis ahead = stamp / NANOS_PER_MILLI - present;

	if (ahead > (account->vendor_clock.learnt_at ? GRACE : DAY))
		target->future_stamp = stamp;
	if (stamp == target->future_stamp ||
	    (account->vendor_clock.learnt_at && ahead > CLOCK_TOLERANCE))
		return 0;
	return stamp;
}

static bool is_behind(int64_t shown, int64_t known)
{
	return shown && is_later(known, shown);
}

/*
 * Gives the stamps that are known after this reply. Fails for a reply that is older than what is
 * known, as from a lagging replica, unless the vendor has kept to it.
 */
bool evidence_admit(Target *target, const Observation *observation, Moment asked, Stamps *stamps)
{
	/* A read by handle shows one execution, which owes nothing to those before it. */
	const Stamps known =
		target->traits->by_handle ? (Stamps){ 0 } : target->last_observation.stamps;
	const Stamps shown = { plausible(target, observation->stamps.succeeded, asked.tick),
			       plausible(target, observation->stamps.failed, asked.tick) };

	*stamps = stamps_merged(known, shown);
	if (is_behind(shown.succeeded, known.succeeded) || is_behind(shown.failed, known.failed) ||
	    is_behind(stamps_latest(observation->stamps), stamps_latest(known))) {
		target->account->suspect_until = asked.tick + SUSPICION;
		target->behind_since = MIN(target->behind_since, asked.tick);
		if (asked.tick < target->behind_since + LATEST_STAMP)
			return false;
		*stamps = shown;
	}
	target->behind_since = TIME_NEVER;
	return true;
}

/* A stamp may move a little before the state does, but no more. */
static bool is_outlasted(const Target *target, int64_t stamp)
{
	return target->account->vendor_clock.learnt_at &&
	       stamp / NANOS_PER_MILLI <
		       evidence_vendor_time(target->account, target->busy_seen.tick) - GRACE;
}

/* Of the execution last seen. A reply that showed it may have left out the stamps before it. */
bool evidence_stamps_its_end(const Target *target)
{
	const Stamps stamps = target->last_observation.stamps;
	const Account *account = target->account;
	const WallTime first_seen = evidence_vendor_time(account, target->busy_since);

	if (account->vendor_clock.learnt_at &&
	    predates(stamps_latest(stamps), first_seen - CLOCK_TOLERANCE))
		return false;
	return stamps_moved(stamps, target->stamps_before) &&
	       !is_outlasted(target, stamps_latest(stamps));
}

/* Whether every read for `length` has been refused. If it is too early to say, it reads again. */
bool evidence_stays_unreadable(Target *target, Millis length)
{
	/* With no read and no start to speak against it, a second refusal will do. */
	const Tick until =
		target->unreadable_since + (target->known_to_exist ? length : MIN(length, SECOND));

	if (target->last_observation.asked.tick >= until)
		return true;
	target_request_read(target, target->last_observation.asked, until);
	return false;
}

/* Stamps that only an end after the latest read will pass, whatever that read left out. */
Stamps evidence_present_stamps(const Target *target)
{
	const Account *account = target->account;
	const WallTime present = evidence_vendor_time(account, target->last_observation.asked.tick);
	/* The odd nanosecond keeps it from being taken for a rounded one. */
	const int64_t stamp = account->vendor_clock.learnt_at ? present * NANOS_PER_MILLI + 1 : 0;

	return stamps_merged(target->last_observation.stamps, (Stamps){ stamp, stamp });
}

bool evidence_lie_ahead(const Target *target, Stamps stamps)
{
	const Account *account = target->account;

	return account->vendor_clock.learnt_at &&
	       stamps_latest(stamps) / NANOS_PER_MILLI >
		       evidence_vendor_time(account, account->clock->now.tick) + LATEST_STAMP;
}

/* Our execution */

/* All that tells an execution that begins now from those before it. */
Trigger evidence_baseline(const Target *target)
{
	const LastObservation *last = &target->last_observation;
	const Tick now = target->account->clock->now.tick;
	const VendorClock clock = best_clock(target->account);
	const bool stamp_owed = target_is_busy(target) ||
				(target->unstamped_at && now < target->unstamped_at + LATEST_STAMP);

	return (Trigger){
		.sent_at = now,
		.idle_seen = last->asked,
		.baseline = last->stamps,
		.had_ended = last->outcome != OUTCOME_NONE,
		.had_succeeded = last->outcome == OUTCOME_SUCCEEDED,
		.baseline_deferred = last->activity == ACTIVITY_DEFERRED,
		.baseline_deferred_until = last->deferred_until,
		.earliest = clock.learnt_at ? now + clock.least : TIME_NONE,
		.certain =
			stamp_owed ? TIME_NEVER : now + clock.most - (clock.learnt_at ? 0 : GRACE),
		.full_load = last->full_load,
		.quiet_since = TIME_NEVER,
		.end_shown_at = TIME_NEVER,
		.overdue_since = TIME_NEVER,
	};
}

void evidence_note_busy(Trigger *trigger, const Target *target)
{
	trigger->seen_busy = true;
	trigger->quiet_since = trigger->end_shown_at = TIME_NEVER;
	trigger->certain = MIN(trigger->certain,
			       evidence_vendor_time(target->account, target->busy_seen.tick));
	trigger->history.failures = 0;
}

/*
 * Whether reads from `from` on have shown the target idle for `length`. One read is not enough:
 * it may fall between an execution's end and the move of its stamp.
 */
bool evidence_is_quiet(Trigger *trigger, Target *target, Tick from, Millis length)
{
	if (trigger->quiet_since < from)
		trigger->quiet_since = TIME_NEVER;
	/* An execution could come and go unseen while reads fail. */
	if (trigger->quiet_since <= target->missed_at)
		trigger->quiet_since = TIME_NEVER;
	if (trigger->quiet_since == TIME_NEVER &&
	    target->last_observation.asked.tick >= MAX(from, target->missed_at + 1))
		trigger->quiet_since = target->last_observation.asked.tick;
	if (trigger->quiet_since != TIME_NEVER)
		from = trigger->quiet_since + length;
	if (trigger->quiet_since != TIME_NEVER && target->last_observation.asked.tick >= from)
		return true;
	target_request_read(target, trigger->answered, MAX(from, target->missed_at + 1));
	return false;
}

/* The stamps that have moved since the start; the others are 0. */
static Stamps new_stamps(const Trigger *trigger, const Target *target)
{
	Stamps stamps = target->last_observation.stamps;

	if (!is_later(stamps.succeeded, trigger->baseline.succeeded) ||
	    predates(stamps.succeeded, trigger->earliest))
		stamps.succeeded = 0;
	if (!is_later(stamps.failed, trigger->baseline.failed) ||
	    predates(stamps.failed, trigger->earliest))
		stamps.failed = 0;
	return stamps;
}

bool evidence_has_new_stamp(const Trigger *trigger, const Target *target)
{
	return stamps_latest(new_stamps(trigger, target)) / NANOS_PER_MILLI > trigger->certain;
}

static bool is_deferred_anew(const Trigger *trigger, const LastObservation *last)
{
	const WallTime before = trigger->baseline_deferred_until, until = last->deferred_until;

	/* A reply may leave the time out, or give it with fewer digits. */
	return last->activity == ACTIVITY_DEFERRED &&
	       (!trigger->baseline_deferred ||
		(before && until && before / SECOND != until / SECOND));
}

/* The execution that a forced start was to displace may have been put off just before. */
static Evidence deferral(const Trigger *trigger)
{
	return (Evidence){ OUTCOME_DEFERRED, .doubtful = trigger->forced && !trigger->seen_busy };
}

static Evidence weigh_stamps(const Trigger *trigger, const Target *target, Stamps stamps)
{
	const LastObservation *last = &target->last_observation;
	const Account *account = target->account;
	const WallTime stamped = stamps_latest(stamps) / NANOS_PER_MILLI;
	const bool outlasted = moment_after(target->busy_seen, trigger->answered) &&
			       is_outlasted(target, stamps_latest(stamps));
	Evidence evidence = { .doubtful = stamped < trigger->certain || outlasted };

	if (stamps.succeeded >= stamps.failed) {
		evidence.outcome = OUTCOME_SUCCEEDED;
		evidence.suspect = trigger->forced || last->obstacle == REASON_PAUSED ||
				   account->clock->now.tick < account->suspect_until;
	} else if (is_deferred_anew(trigger, last)) {
		evidence = deferral(trigger);
	} else {
		evidence.outcome =
			last->outcome == OUTCOME_CANCELLED ? OUTCOME_CANCELLED : OUTCOME_FAILED;
		/* The execution that was displaced may fail after it was last seen running. */
		evidence.doubtful |= trigger->forced;
		evidence.contested = stamps.succeeded != 0;
	}
	return evidence;
}

/* How the execution that the trigger began has ended, as far as anything shows. */
Evidence evidence_weigh(const Trigger *trigger, const Target *target)
{
	const LastObservation *last = &target->last_observation;
	const Stamps stamps = new_stamps(trigger, target);

	if (trigger->history.outcome != OUTCOME_NONE &&
	    trigger->history.outcome != OUTCOME_DEFERRED)
		return (Evidence){ trigger->history.outcome };
	if (target_is_unreadable(target) || last->activity == ACTIVITY_BUSY)
		return (Evidence){ OUTCOME_NONE };
	if (target->traits->by_handle)
		return (Evidence){ last->outcome, .doubtful = last->outcome == OUTCOME_LOST &&
							      !target->traits->announces };
	if (stamps_latest(stamps))
		return weigh_stamps(trigger, target, stamps);
	if (is_deferred_anew(trigger, last))
		return deferral(trigger);

	/* With no time to go by, a state that is as before the start may be that very one. */
	const bool as_before = trigger->had_ended &&
			       trigger->had_succeeded == (last->outcome == OUTCOME_SUCCEEDED);

	if (last->activity == ACTIVITY_DEFERRED && trigger->seen_busy)
		return (Evidence){ OUTCOME_DEFERRED, .doubtful = true };
	if (last->undated && (trigger->seen_busy || !as_before))
		return (Evidence){ last->outcome, .doubtful = as_before };
	return (Evidence){ trigger->history.outcome };
}

/* By the vendor's clock, as noted then if possible: ours may have been stepped across a restart. */
WallTime evidence_sent_at(const Trigger *trigger, const Target *target)
{
	return trigger->earliest ? trigger->earliest
				 : evidence_vendor_time(target->account, trigger->sent_at);
}

static bool began_since(const Execution *execution, const Trigger *trigger, const Target *target)
{
	const WallTime earliest = evidence_sent_at(trigger, target);

	if (target->traits->by_handle)
		return true;
	if (execution->ended && (predates(execution->ended, earliest) ||
				 execution->ended <= stamps_latest(trigger->baseline)))
		return false;

	/* A start follows its request so closely that the error of our own clock matters. */
	const VendorClock *clock = &target->account->vendor_clock;
	const WallTime by_dates = clock->learnt_at ? trigger->sent_at + clock->least : earliest;

	return !execution->began ||
	       !predates(execution->began, CLAMP(by_dates, earliest - SECOND, earliest));
}

/* Any success since the start will do. Else the first decides, unless it was only put off. */
static bool outranks(const Execution *execution, const Execution *other)
{
	if ((execution->outcome == OUTCOME_SUCCEEDED) != (other->outcome == OUTCOME_SUCCEEDED))
		return execution->outcome == OUTCOME_SUCCEEDED;
	if ((execution->outcome == OUTCOME_DEFERRED) != (other->outcome == OUTCOME_DEFERRED))
		return other->outcome == OUTCOME_DEFERRED;
	return execution->began && (!other->began || execution->began < other->began);
}

/* The stamps, and whatever was seen running, were those of an execution older than the start. */
static void disown(Trigger *trigger, const Target *target)
{
	trigger->baseline = target->last_observation.stamps;
	trigger->idle_seen = trigger->answered = target->last_observation.asked;
	trigger->answered.serial--;
	trigger->seen_busy = false;
	trigger->quiet_since = trigger->end_shown_at = TIME_NEVER;
	/* A plain start does nothing while another execution runs. */
	trigger->accepted &= trigger->forced || trigger->reloads;
}

/* Returns our execution, if the history lists it. */
const Execution *evidence_take_history(Trigger *trigger, const Target *target,
				       const Execution *executions, size_t count)
{
	const int64_t stamp = stamps_latest(new_stamps(trigger, target));
	const Execution *ours = NULL;
	bool stamp_is_foreign = false;

	for (const Execution *execution = executions; count > 0; execution++, count--) {
		if (!began_since(execution, trigger, target))
			stamp_is_foreign |=
				stamp && execution->began &&
				predates(execution->began, trigger->earliest) &&
				ABS(execution->ended - stamp) < CLOCK_TOLERANCE * NANOS_PER_MILLI;
		else if (!ours || outranks(execution, ours))
			ours = execution;
	}
	if (stamp_is_foreign && (!ours || ours->outcome == OUTCOME_NONE))
		disown(trigger, target);
	if (!ours)
		return NULL;

	trigger->history.outcome = ours->outcome;
	trigger->history.running = ours->outcome == OUTCOME_NONE;
	trigger->history.ended = ours->ended;
	/* Pausing cancels an execution too, and the vendor may pause by itself. */
	if (ours->outcome == OUTCOME_CANCELLED &&
	    target->last_observation.obstacle == REASON_PAUSED)
		trigger->history.outcome = OUTCOME_INTERRUPTED;
	return ours;
}
