#include "ctl/daemon/verbs.h"

#define GROUP_OPTION "group", "GROUP", "The jobs on the connectors of this Fivetran group", "group"
#define ALL_OPTION "all", NULL, "Every job", "all"

const Verb daemon_verbs[] = {
	{
		.name = "status",
		.operands = "[JOB…]",
		.summary = "Show all jobs and accounts, or some jobs in full",
		.run = verb_status,
	},
	{
		.name = "history",
		.operands = "[JOB]",
		.summary = "List runs, newest first",
		.options = OPTIONS(
			{ "limit", "N", "How many to show (default: 20)" },
			{ "state", "STATE,…", "Only runs in these states" },
			{ "since", "TIME",
			  "Only those due from then on: 2027-03-14, 08:00, or 2h (ago)" },
			{ "until", "TIME", "Only those due before then" },
			{ "before", "ID", "Only those older than this one, for the next page" },
			{ "actions", NULL, "Show who asked for what, in place of runs" }),
		.run = verb_history,
	},
	{
		.name = "report",
		.operands = "[JOB…]",
		.summary = "Show deadlines met, durations, waits, and what to improve",
		.options = OPTIONS(
			{ "since", "TIME", "From when: 2027-03-14, or 7d (ago; default: 30d)" }),
		.run = verb_report,
	},
	{
		.name = "why",
		.operands = "JOB",
		.summary = "Explain what a job waits for, or why it failed",
		.details = "It follows the chain to the root cause, and names the command that "
			   "mends it.",
		.run = verb_why,
	},
	{
		.name = "logs",
		.operands = "JOB",
		.summary = "Show what a job's latest run printed",
		.options = OPTIONS({ "run", "ID", "An earlier run, by its id in the history" }),
		.run = verb_logs,
	},
	{
		.name = "events",
		.operands = "[JOB…]",
		.summary = "Print changes as they happen",
		.details = "With --json, each line is one object.",
		.run = verb_events,
	},
	{
		.name = "health",
		.operands = "",
		.summary = "List the problems, and fail if there is any",
		.run = verb_health,
	},
	{
		.name = "run",
		.operands = "JOB…",
		.summary = "Run jobs, and what follows from them",
		.details = "A job waits only for those of its upstreams that are named with it. "
			   "Running the one job that failed resumes its chain.",
		.options = OPTIONS(
			{ "wait", NULL, "Follow the runs to their end, and fail unless all succeed",
			  "awaited" },
			{ "only", NULL, "Run nothing downstream", "only" },
			{ "now", NULL, "Ignore pools, blackouts and holds", "now" },
			{ "force", NULL, "Stop a sync that is under way, and start afresh",
			  "force" },
			{ "due", "TIME",
			  "Run as if due then, in the jobs' zone: 2027-03-14, '2027-03-14 08:00'" },
			{ "dry-run", NULL, "Show what would run, and start nothing", "dry_run" }),
		.run = verb_run,
	},
	{
		.name = "mark",
		.operands = "JOB… succeeded|failed",
		.summary = "Settle the last run by hand, and let the chain go on",
		.details = "Use it after mending a step yourself, or for a run that ended unknown. "
			   "It starts nothing of the job itself, and is recorded with your name.",
		.run = verb_mark,
	},
	{
		.name = "cancel",
		.operands = "[JOB…]",
		.summary = "End the unfinished runs of jobs",
		.details = "Fivetran cannot cancel a sync: it goes on, but is no longer followed. "
			   "An Informatica task that never ends is stopped, also after its run.",
		.options = OPTIONS({ GROUP_OPTION }, { ALL_OPTION }),
		.run = verb_cancel,
	},
	{
		.name = "hold",
		.operands = "[JOB…]",
		.summary = "Keep jobs from starting",
		.details =
			"Runs under way go on. Fires that come due meanwhile merge into one run, "
			"which starts on resume. A hold survives restarts.",
		.options = OPTIONS(
			{ GROUP_OPTION }, { ALL_OPTION },
			{ "until", "TIME",
			  "Resume by itself then: '2027-03-14 08:00', 08:00, or 2h (from now)" },
			{ "reason", "TEXT", "Tell others why", "reason" },
			{ "wait", NULL, "Return once the runs under way have ended" }),
		.run = verb_hold,
	},
	{
		.name = "resume",
		.operands = "[JOB…]",
		.summary = "Lift holds",
		.details = "With --all it lifts only what `hold --all` set, and with --group it "
			   "leaves the holds that were made by name.",
		.options = OPTIONS({ GROUP_OPTION }, { ALL_OPTION }),
		.run = verb_resume,
	},
	{
		.name = "reload",
		.operands = "",
		.summary = "Have the daemon read its configuration again",
		.details =
			"If the file has a fault, the daemon keeps the configuration that it has.",
		.run = verb_reload,
	},
	{
		.name = "notify test",
		.operands = "[NAME]",
		.summary = "Send a test alert to one [notify] section, or all",
		.run = verb_notify_test,
	},
	{ NULL },
};
