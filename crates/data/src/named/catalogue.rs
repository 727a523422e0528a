//! The named data sets: their files, addresses and sums.

use crate::read::cifar::Cifar;

pub(super) struct Set {
    pub name: &'static str,
    pub description: &'static str,
    pub credit: &'static str,
    pub form: Form,
    /// The files of each split.
    pub train: &'static [&'static str],
    pub test: &'static [&'static str],
    /// The addresses to try, in order.
    pub addresses: &'static [&'static str],
    /// Each file to download, with its SHA-256.
    pub downloads: &'static [(&'static str, &'static str)],
}

#[derive(Clone, Copy)]
pub(super) enum Form {
    /// A file of pictures and one of labels.
    Idx,
    /// Files that are downloaded in one archive.
    Cifar(Cifar),
    /// The bytes of IDX pairs.
    BuiltIn { train: [&'static [u8]; 2], test: [&'static [u8]; 2] },
}

const IDX_TRAIN: &[&str] = &["train-images-idx3-ubyte.gz", "train-labels-idx1-ubyte.gz"];
const IDX_TEST: &[&str] = &["t10k-images-idx3-ubyte.gz", "t10k-labels-idx1-ubyte.gz"];
const MNIST_CREDIT: &str = "LeCun, Cortes and Burges; CC BY-SA 3.0";
const CIFAR_CREDIT: &str = "Krizhevsky, Nair and Hinton";
const CIFAR_ADDRESSES: &[&str] = &["https://www.cs.toronto.edu/~kriz"];

pub(super) static SETS: [Set; 5] = [
    Set {
        name: super::SAMPLE,
        description: "4,900 + 1,000 of MNIST's digits, built in",
        credit: MNIST_CREDIT,
        form: Form::BuiltIn {
            train: [
                include_bytes!("../../assets/train-images.gz"),
                include_bytes!("../../assets/train-labels.gz"),
            ],
            test: [
                include_bytes!("../../assets/test-images.gz"),
                include_bytes!("../../assets/test-labels.gz"),
            ],
        },
        train: &[],
        test: &[],
        addresses: &[],
        downloads: &[],
    },
    Set {
        name: "mnist",
        description: "60,000 + 10,000 handwritten digits, 28×28 grey",
        credit: MNIST_CREDIT,
        form: Form::Idx,
        train: IDX_TRAIN,
        test: IDX_TEST,
        addresses: &[
            "https://storage.googleapis.com/cvdf-datasets/mnist",
            "https://ossci-datasets.s3.amazonaws.com/mnist",
        ],
        downloads: &[
            (IDX_TRAIN[0], "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609"),
            (IDX_TRAIN[1], "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c"),
            (IDX_TEST[0], "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6"),
            (IDX_TEST[1], "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6"),
        ],
    },
    Set {
        name: "fashion-mnist",
        description: "60,000 + 10,000 pictures of clothing in 10 classes, 28×28 grey",
        credit: "Xiao, Rasul and Vollgraf, Zalando Research; MIT",
        form: Form::Idx,
        train: IDX_TRAIN,
        test: IDX_TEST,
        addresses: &["http://fashion-mnist.s3-website.eu-central-1.amazonaws.com"],
        downloads: &[
            (IDX_TRAIN[0], "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84"),
            (IDX_TRAIN[1], "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845"),
            (IDX_TEST[0], "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073"),
            (IDX_TEST[1], "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5"),
        ],
    },
    Set {
        name: "cifar10",
        description: "50,000 + 10,000 photographs in 10 classes, 32×32 colour",
        credit: CIFAR_CREDIT,
        form: Form::Cifar(Cifar::Ten),
        train: &[
            "data_batch_1.bin",
            "data_batch_2.bin",
            "data_batch_3.bin",
            "data_batch_4.bin",
            "data_batch_5.bin",
        ],
        test: &["test_batch.bin"],
        addresses: CIFAR_ADDRESSES,
        downloads: &[(
            "cifar-10-binary.tar.gz",
            "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",
        )],
    },
    Set {
        name: "cifar100",
        description: "50,000 + 10,000 photographs in 100 classes, 32×32 colour",
        credit: CIFAR_CREDIT,
        form: Form::Cifar(Cifar::Hundred),
        train: &["train.bin"],
        test: &["test.bin"],
        addresses: CIFAR_ADDRESSES,
        downloads: &[(
            "cifar-100-binary.tar.gz",
            "58a81ae192c23a4be8b1804d68e518ed807d710a4eb253b1f2a199162a40d8ec",
        )],
    },
];
