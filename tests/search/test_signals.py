"""Each ranking signal decides an order here that the words alone would decide the other way."""

from datetime import datetime, timedelta

from tests.support import keys, write

START = datetime(2024, 1, 1, 9)


def save(store, key, text, *, written=START, header=""):
    time = written.isoformat()
    write(store, f"global/{key}.md", f"---\ncreated: {time}\nupdated: {time}\n{header}---\n{text}\n")


def save_unrelated(store):
    """Fill the store, a day apart. A search of a small one finds only what holds the query's words."""
    for number in range(1, 41):
        save(store, f"receipt-{number}", f"Receipt {number} was filed", written=START - timedelta(days=number))


def test_a_word_in_the_description_outweighs_one_in_the_text(brain, store):
    long_text = "Renew them in spring, then restart the proxy and watch the dashboard for an hour"
    save(store, "described", long_text, header="description: Certificates\n")
    save(store, "mentioned", "Old certificates", header="description: Archive\n")

    assert keys(brain.search("certificates")) == ["described", "mentioned"]


def test_words_in_one_section_outweigh_words_scattered_over_a_note(brain, store):
    def note(*sentences):
        padding = "The team went over this at length and wrote down what it decided. " * 12
        return "\n\n".join(f"## Topic\n\n{padding}{sentence}" for sentence in sentences)

    save(store, "together", note("Lunch is at noon.", "The replica lags after a failover.", "Desks are shared."))
    save(store, "scattered", note("A replica mirrors a replica.", "Video lags, audio lags.", "Failover is failover."))

    assert keys(brain.search("replica lags failover")) == ["together", "scattered"]


def test_an_everyday_word_counts_for_less_than_an_equally_rare_one(brain, store):
    save(store, "telling", "Our billing service talks to the gateway")
    save(store, "everyday", "One problem")

    assert keys(brain.search("gateway problem")) == ["telling", "everyday"]


def test_a_lone_chinese_character_counts_for_less_than_a_word(brain, store):
    save(store, "word", "Our billing service talks to the gateway")
    save(store, "character", "慢")

    assert keys(brain.search("gateway 慢")) == ["word", "character"]


def test_a_memory_that_opens_with_a_word_of_the_query_comes_first(brain, store):
    save(store, "about", "Postgres listens on a private port behind the firewall")
    save(store, "aside", "Metabase reads Postgres")

    assert keys(brain.search("postgres")) == ["about", "aside"]


def test_a_date_in_the_query_favours_what_was_written_just_after_it(brain, store):
    save(store, "before", "The outage hit search", written=datetime(2024, 2, 20))
    save(store, "then", "The outage hit billing and the mail queue", written=datetime(2024, 3, 7))
    save(store, "later", "The outage hit login", written=datetime(2024, 4, 20))

    assert keys(brain.search("outage"))[-1] == "then"
    assert keys(brain.search("outage on 5 March 2024"))[0] == "then"


def test_a_memory_borrows_words_from_those_written_in_the_same_sitting(brain, store):
    save_unrelated(store)
    save(store, "before", "We compared each vendor on price and support", written=START - timedelta(minutes=5))
    save(store, "lender", "The telemetry needs a home")
    save(store, "after", "We chose the cheaper vendor after a long trial", written=START + timedelta(minutes=5))
    save(store, "apart", "A vendor called", written=START + timedelta(days=3))

    found = keys(brain.search("telemetry vendor"))

    assert set(found[:3]) == {"before", "lender", "after"}
    assert found[3:] == ["apart"]


def test_a_memory_that_shares_a_rare_word_with_the_best_match_is_found(brain, store):
    save_unrelated(store)
    save(store, "match", "The nightly database backup goes through restic")
    save(store, "related", "Prune restic snapshots monthly", written=START + timedelta(days=3))

    assert keys(brain.search("nightly database backup")) == ["match", "related"]


def test_a_whole_name_outweighs_its_parts_in_another_order(brain, store):
    save_unrelated(store)
    save(store, "whole", "We raised retry_limit after the outage")
    save(store, "parts", "Always limit each retry", header="description: Limit on a retry\n")

    assert keys(brain.search("retry_limit")) == ["whole", "parts"]
