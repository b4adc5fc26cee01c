"""Everything in the state folder, `.git/mdbrain`. A purge erases all of it but what `is_kept_by_purge`."""

CACHE = "cache.sqlite"
VECTORS = "vectors.sqlite"

# The write path: a write in progress, files on their way in or out, and scratch space.
INTENT = "intent.json"
ASIDE = "aside"
WRITING_OBJECTS = "writing-objects"
INDEX_DRAFT = "index"
INDEX_LOCK_TOKEN = "index-lock"
NEW_REPOSITORY = "new-repository"
NAME_PROBE = "probe"

# Sync and purge: an erasure that is still due, paths that this disk cannot hold, and this store's side of each merge.
ERASING = "erasing"
UNWRITTEN = "unwritten.json"
OWN_SIDES = "own-sides"
# For undo: this machine's last change before a sync, and a folder of what each move did in a project.
ARRIVALS = "arrivals.json"
TEAM_MOVES = "team-moves"
# A folder: how the last syncs went, and when the user was told of a failure.
AUTO_SYNC = "auto-sync"

# Chats: what each was sent, turns in progress and waiting to be learned, and the ids of those that have been.
CHATS = "chats"
OPEN_TURNS = "open-turns"
QUEUE = "queue"
# Where each chat stands since its latest prompt, and checksums of the words that were typed in it.
PROMPTS = "prompts"
TYPED = "typed"
LEARNED_TURNS = "learned-turns"
LAST_CONTEXT = "last-context.json"
# Lines that wait to be shown to the user, and where each chat stopped.
NOTICES = "notices"
HANDOFFS = "handoffs"
HANDOFF_ORDER = "handoff-order"
CHAT_MARKS = "chat-marks"
# What each chat has run and been stopped at, as checksums, and the guards that hold in each directory.
GUARDED = "guarded"
GUARD_LISTS = "guard-lists"
# How often each memory was given to an agent.
USAGE_LOG = "usage.jsonl"
USAGE_TOTALS = "usage.json"
# The folders of team notes that the user has been told of.
SUGGESTED = "suggested"
# A folder: the imported sources that a job keeps the store up to date with.
FOLLOWED = "followed"
# A folder: for each checkout, the files that its default branch has otherwise.
UNMERGED = "unmerged"

# A folder: checksums of what `mdbrain review` last listed in each project.
REVIEWED = "reviewed"
PLANS = "plans"
# A folder: what a model has answered for plans, by topic.
ANSWERS = "answers"
# A hash for each step of a plan that the person has rejected.
REJECTED_STEPS = "rejected-steps"
# Hashes of the time and chat of each message behind a proposal that was applied or skipped.
DECIDED_MESSAGES = "decided-messages"
SUMMARY_PROPOSALS = "summary-proposals.json"
LAST_CONSOLIDATION = "last-consolidation"
HOST_HOMES = "host-homes.json"
# The identities in config.toml, as they were last parsed.
IDENTITIES = "identities.json"
FAULTS = "errors.jsonl"

STORE_LOCK = "lock"
# Taken by a sync, a purge or packing, each of which holds objects that no branch reaches yet.
EXCHANGE_LOCK = "exchange.lock"
# Held while packing has the exchange lock, to tell a sync that the wait is worth it.
REPACKING_LOCK = "repacking.lock"
WORKER_LOCK = "worker.lock"
WATCH_LOCK = "watch.lock"
# A job has a lock with its name, and a claim that says that it has been started.
LOCK_ENDING = ".lock"
CLAIM_ENDING = ".started"

# None of these holds text, or the name of a memory that is no longer in the store.
_KEPT_BY_PURGE = frozenset(
    {
        *(INDEX_LOCK_TOKEN, WRITING_OBJECTS, ERASING, UNWRITTEN, OWN_SIDES, ARRIVALS),
        *(
            CHAT_MARKS,
            DECIDED_MESSAGES,
            FOLLOWED,
            SUGGESTED,
            PROMPTS,
            LEARNED_TURNS,
            LAST_CONTEXT,
            LAST_CONSOLIDATION,
            HOST_HOMES,
            IDENTITIES,
        ),
        *(REJECTED_STEPS, STORE_LOCK, USAGE_LOG, USAGE_TOTALS),
    }
)


def is_kept_by_purge(name: str) -> bool:
    return name in _KEPT_BY_PURGE or name.endswith((LOCK_ENDING, CLAIM_ENDING))
