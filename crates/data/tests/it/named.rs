use areanet_data::named::{self, Split, Store};

use crate::files::*;

fn offline(folder: &Folder) -> Store {
    Store { folder: folder.path().into(), mirror: None, offline: true }
}

#[test]
fn the_sample_is_built_in() {
    let load = |split| offline(&Folder::new()).load(named::SAMPLE, split, &|_| {}).unwrap();
    let (train, test) = (load(Split::Train), load(Split::Test));
    assert_eq!((train.len(), test.len(), train.classes().len()), (4900, 1000, 10));
}

#[test]
fn offline_the_message_says_which_files_to_put_where() {
    let folder = Folder::new();
    let store = offline(&folder);
    let place = folder.path().join("mnist").display().to_string();
    assert_refused(
        store.load("mnist", Split::Test, &|_| {}),
        &[&place, "t10k-labels-idx1-ubyte.gz"],
    );
    assert_refused(store.fetch("minst", &|_| {}), &["minst", "\"mnist\""]);

    folder.write("mnist/t10k-images-idx3-ubyte", idx(0x08, &[1, 1, 1], &[9]));
    folder.write("mnist/t10k-labels-idx1-ubyte.gz", gzip(&idx(0x08, &[1], &[4])));
    assert_eq!(store.load("mnist", Split::Test, &|_| {}).unwrap().classes(), ["4"]);
}

#[test]
fn an_archive_that_the_user_placed_is_unpacked() {
    let mut archive = tar::Builder::new(Vec::new());
    let record = [&[0, 1][..], &[0; 3072]].concat();
    let files = [
        ("train.bin", &record[..]),
        ("test.bin", &record),
        ("fine_label_names.txt", b"apple\nfish\n"),
    ];
    for (name, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        archive.append_data(&mut header, format!("cifar-100-binary/{name}"), content).unwrap();
    }
    let folder = Folder::new();
    folder.write("cifar100/cifar-100-binary.tar.gz", gzip(&archive.into_inner().unwrap()));
    let store = offline(&folder);
    assert_eq!(store.load("cifar100", Split::Train, &|_| {}).unwrap().classes(), ["fish"]);
    assert!(store.list().iter().any(|set| set.name == "cifar100" && set.present));
}
