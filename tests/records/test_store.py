from concurrent.futures import ThreadPoolExecutor

from dsheval.records.store import open_store


def test_writers_that_meet_in_a_new_folder_all_get_through(tmp_path):
    def write(folder, key):
        with open_store(folder, write=True) as store:
            store.add(key, "kind", b"{}")

    for folder in (tmp_path / str(number) for number in range(30)):
        with ThreadPoolExecutor(5) as pool:
            list(pool.map(write, [folder] * 5, "abcde"))
        with open_store(folder) as store:
            assert set(store.done()) == set("abcde")
