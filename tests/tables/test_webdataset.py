"""open_webdataset, on shards that Python's tarfile and GNU tar wrote."""
import gzip
import io
import random
import subprocess
import tarfile

import reading


def picture(number):
    return random.Random(number).randbytes(number * 37 % 1500)


def samples(numbers, key="{:06}"):
    return [member for i in numbers for member in ((key.format(i) + ".jpg", picture(i)), (key.format(i) + ".cls", str(i).encode()))]


class WebDataset(reading.Case):
    format = "webdataset"

    def write(self, name, members, style=tarfile.PAX_FORMAT):
        path = self.folder / name
        with tarfile.open(path, "w:gz" if name.endswith("gz") else "w", format=style) as shard:
            for member, content in members:
                info = tarfile.TarInfo(member)
                info.size = len(content)
                shard.addfile(info, io.BytesIO(content))
        return path

    def check(self, answer, numbers):
        numbers = [numbers[index] for index in answer.indices]
        self.assertEqual(sorted(answer.indices), list(range(len(numbers))))
        self.same(answer.values["cls"], numbers, "i8")
        self.same(answer.values["jpg"], [picture(i) for i in numbers], "u1")

    def test_plain_and_gzipped_shards_in_each_style(self):
        long_key = "a.folder/" + "é" * 90 + "{}"
        self.write("0.tar", samples(range(0, 150)), tarfile.USTAR_FORMAT)
        self.write("1.tar", samples(range(150, 300), long_key), tarfile.GNU_FORMAT)
        self.write("2.tar.gz", samples(range(300, 420), long_key))
        self.write("3.tgz", samples(range(420, 550)))
        self.write("4.tar", [])
        self.write("5.tar", samples(range(550, 600), long_key))
        answer = self.read(self.folder, shuffle=True)
        self.check(answer, range(600))
        self.assertEqual((answer.chunks, answer.decodes), ([300, 120, 130, 50], 2))
        self.assertEqual(self.read(self.folder, select=["cls"]).decodes, 0)
        self.check(self.read(self.folder / "{1,0}.tar"), [*range(150, 300), *range(150)])

    def test_a_folder_as_tar_packs_it(self):
        """Its members are in any order, beside folders, hard links and hidden files."""
        files = self.folder / "files"
        files.mkdir()
        members = samples(range(1, 20)) + [("._000001.jpg", b"notes"), (".DS_Store", b""), ("LICENSE", b"")]
        for name, content in members:
            (files / name.replace("3.jpg", "3.JPG")).write_bytes(content)
        for extension in "jpg", "cls":
            (files / f"link.{extension}").hardlink_to(files / f"000007.{extension}")
        for name in "a.tar", "a.tar.gz":
            subprocess.run(["tar", "-caf", self.folder / name, "-C", files, "."], check=True)
            values = self.read(self.folder / name).values
            self.assertEqual(sorted(values["cls"]), sorted([7, *range(1, 20)]))
            self.same(values["jpg"], [picture(int(i)) for i in values["cls"]])

    def test_shards_that_were_joined_with_cat(self):
        path = self.folder / "both.tar"
        path.write_bytes(self.write("a.tar", samples(range(3))).read_bytes() + self.write("b.tar", samples(range(5))).read_bytes())
        self.check(self.read(path), [*range(3), *range(5)])

    def test_a_key_that_comes_again_keeps_its_own_members(self):
        names = ["a.jpg", "b.txt", "b.jpg", "a.txt", "a.jpg", "a.txt", "a.jpg"]
        answer = self.read(self.write("a.tar", [(name, bytes([i])) for i, name in enumerate(names)]), replace=True)
        self.assertEqual([index for index, _ in answer.rejected], [0])
        self.same(answer.values["txt"][1:], [[1], [3], [5]])
        self.same(answer.values["jpg"][1:], [[2], [4], [6]])

    def test_classes_as_people_write_them(self):
        texts = [b"7", b"7\n", b" 7\r\n", b"\xef\xbb\xbf7", b"007", b"-1", b"7.5", b"cat", b"", b"7 8", b"9" * 30, "7".encode("utf-16")]
        answer = self.read(self.write("a.tar", [(f"{i}.cls", text) for i, text in enumerate(texts)]), replace=True)
        self.same(answer.values["cls"][:6], [7, 7, 7, 7, 7, -1])
        self.assertEqual([index for index, _ in answer.rejected], list(range(6, 12)))
        self.assertIn("the member 6.cls does not hold a whole number", answer.rejected[0][1])

    def test_a_sample_that_lacks_a_member_is_rejected(self):
        for name in "a.tar", "a.tar.gz":
            path = self.write(name, [member for member in samples(range(9)) if member[0] not in ("000002.jpg", "000008.cls")])
            self.refused(path, name, "the member 000002.jpg is missing", at_open=False)
            self.assertEqual([index for index, _ in self.read(path, replace=True).rejected], [2, 8])
            self.assertEqual([index for index, _ in self.read(path, replace=True, select=["cls"]).rejected], [8])

    def test_fields_choose_among_extensions(self):
        members = [(name.replace("2.jpg", "2.png"), content) for name, content in samples(range(5))]
        path = self.write("a.tar", [("README.md", b"text"), *members, ("000004.left.json", b"{}"), ("__meta__/a.txt", b"")])
        self.assertIn("only 1 of the 6 samples have a member .md", self.ask(path).warnings[0])
        self.check(self.read(path, names=[".JPG;png", "cls"]), range(5))
        self.same(self.read(path, names=["left.json"]).values["left.json"], [b"{}"])
        self.refused(path, "no member .webp", names=["webp"])
        self.refused(path, "twice", names=["jpg", "png;jpg"])

    def test_damaged_shards_are_refused(self):
        path = self.write("a.tar", samples(range(1, 9)))
        whole = path.read_bytes()
        with tarfile.open(path) as shard:
            fourth, last = shard.getmembers()[4], shard.getmembers()[-1]
        for end in fourth.offset, fourth.offset + 100, fourth.offset_data + 10, last.offset_data + 512:
            for content in whole[:end], gzip.compress(whole[:end]):
                path.write_bytes(content)
                self.refused(path, path, "cut short")
        packed = gzip.compress(whole)
        for content, words in [(packed[:-3], "cut short"), (packed[:-8] + b"1234" + packed[-4:], "checksum"),
                               (whole[:fourth.offset] + b"x" + whole[fourth.offset + 1:], "damaged"),
                               (b"<!DOCTYPE html>" * 99, "HTML"), (b"text " * 999, "not a tar file"), (bytes(1024), "no member")]:
            path.write_bytes(content)
            self.refused(path, path, words)
        path.write_bytes(whole)
        self.survives_damage(path, 40, replace=True)
        path.write_bytes(whole)
        self.refused(path, path, "has changed", command=f"truncate -s 600 {path}", at_open=False)

    def test_thousands_of_shards(self):
        plain, packed = (self.write(name, samples(range(2))).read_bytes() for name in ("a.tar", "a.tar.gz"))
        for i in range(2000):
            (self.folder / f"shard-{i:06}.tar").write_bytes(plain if i < 1000 else packed)
        self.check(self.read(self.folder / "shard-{000000..001999}.tar", shuffle=True), [0, 1] * 2000)
