use serde_json::json;

use crate::files::*;

pub const CLEAN: &str = "length,city,income,kind
1.5,Köln,1200,cat
2.25,New York,34000,dog
-3.5,Köln,,cat
4.75,Oslo,560,=1+1
5.5,New York,7800,cat
";

#[test]
fn ordinary_variants_give_the_clean_result() {
    let lines = |change: &dyn Fn(usize, &str) -> String| -> String {
        CLEAN.lines().enumerate().map(|(index, line)| change(index, line) + "\n").collect()
    };
    let variants = [
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " , "),
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.replace(',', ";").replace('.', ",").replace("34000", "34.000"),
        CLEAN.replace("34000", "\"$34,000\"").replace(",,", ",N/A,").replace('-', "−"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",,\n"),
        CLEAN.replace('\n', "\n\n,,,\n"),
        CLEAN.replace("length", "LENGTH").replacen("cat", "Cat.", 1).replacen("ö", "O\u{308}", 1),
        CLEAN.replacen("New York", "New\u{a0}York", 1),
        format!("\u{feff}{CLEAN}"),
        format!("sep=|\n{}", CLEAN.replace(',', "|")),
        format!("Pets of 2020\n\n{CLEAN}"),
        format!("Pets,,,\n,,,\n{CLEAN}Total,,43560,\n"),
        CLEAN.replace("4.75", "length,city,income,kind\n4.75"),
        CLEAN.split_once('\n').unwrap().1.into(),
        lines(&|_, line| format!("\"{}\"", line.replace(',', "\",\""))),
        lines(&|index, line| {
            if index == 0 { format!(",{line}") } else { format!("{index},{line}") }
        }),
    ];
    let utf16 = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let clean = read_bytes(CLEAN).unwrap();
    assert_eq!(clean.classes(), ["=1+1", "cat", "dog"]);
    let folder = Folder::new();
    for variant in
        variants.map(String::into_bytes).into_iter().chain([utf16, gzip(CLEAN.as_bytes())])
    {
        let (path, shown) = (folder.write("variant", &variant), String::from_utf8_lossy(&variant));
        assert_eq!(frames(&read(&path).expect(&shown)), frames(&clean), "{shown}");
        assert_eq!(frames_for(&clean, &path).expect(&shown), frames(&clean), "{shown}");
    }
}

#[test]
fn a_model_finds_its_columns_by_name_with_or_without_labels() {
    let (clean, folder) = (read_bytes(CLEAN).unwrap(), Folder::new());
    let first = frames(&clean);
    let test = |text: &str| frames_for(&clean, &folder.write("test.csv", text));
    for (text, label) in [
        ("Kind,note,INCOME,City,length\ncat,hello,1200,Köln,1.5\n", Some(1)),
        ("kind,income,city,length\nfish,1200,Köln,1.5\n", Some(3)),
        ("income,length,city\n1200,1.5,Köln\n", None),
        ("1.5,Köln,1200\n", None),
    ] {
        let frames = test(text).unwrap();
        assert_eq!((frames.frame(0).values, &frames.labels), (first.frame(0).values, &vec![label]));
    }
    assert_refused(test("length,city\n1.5,Köln\n"), &["test.csv", "lacks", "\"income\""]);
    assert_refused(test("1.5,Köln\n"), &["2 columns", "takes 3"]);
    assert_refused(
        test("length,city,income\n1,a,2\n1,a,much\n"),
        &["line 3", "\"income\"", "much"],
    );
}

#[test]
fn ids_name_the_rows_and_options_choose_the_columns() {
    let folder = Folder::new();
    let path = folder.write("t.csv", "PassengerId,a,b,c\n007,1,0.5,x\n009,2,0.7,y\n");
    let dataset = read(&path).unwrap();
    assert_eq!(
        (dataset.item_name(0), fit(&dataset).headings().join(" ")),
        ("007".into(), "a b".into())
    );
    let chosen = read_with(&path, json!({"label_column": "A", "ignore_columns": [3]})).unwrap();
    assert_eq!(
        (chosen.classes().join(" "), fit(&chosen).headings().join(" ")),
        ("1 2".into(), "c".into())
    );
    assert!(read_with(&path, json!({"label_column": 0})).unwrap().classes().is_empty());
    assert_refused(read_with(&path, json!({"label_column": "z"})), &["no column \"z\"", "\"a\""]);
}

#[test]
fn rows_of_pixels_are_pictures_wherever_the_label_stands() {
    let (digits, pixels, labels) = digits();
    let table = |row: &dyn Fn(String, u8) -> String| -> String {
        let cells =
            |picture: &[u8]| picture.iter().map(u8::to_string).collect::<Vec<_>>().join(",");
        pixels.chunks(784).zip(&labels).map(|(it, &label)| row(cells(it), label) + "\n").collect()
    };
    let label_first = table(&|cells, label| format!("{label},{cells}"));
    let headings: String = (0..784).map(|pixel| format!(",pixel{pixel}")).collect();
    let kaggle = format!("label{headings}\n{label_first}");
    for text in [kaggle, label_first, table(&|cells, label| format!("{cells},{label}.0"))] {
        assert!(frames(&read_bytes(text).unwrap()) == frames(&digits));
    }
    let unlabelled = read_bytes(table(&|cells, _| cells)).unwrap();
    assert!(unlabelled.classes().is_empty() && bytes_of(&frames(&unlabelled)) == pixels);
}

#[test]
fn a_long_table_keeps_its_rows_whole_and_its_lines_counted() {
    let row = |at: usize| {
        let grade = if at < 30_000 { "1" } else { "high" };
        format!("{}.5,{grade},5\" disk,\"one\n\"\"two\"\",\n\",c{}\n", at % 7, at % 3)
    };
    let text: String = ["a,b,c,d,label\n".into()].into_iter().chain((0..40_000).map(row)).collect();
    let dataset = read_bytes(&text).unwrap();
    assert!(dataset.labels().iter().copied().eq((0..40_000).map(|at| Some(at % 3))));
    assert!(fit(&dataset).describe().contains("3 of text"));
    assert_refused(read_bytes(text + "1,2\n"), &["line 120002", "2 cells"]);
}

#[test]
fn what_is_wrong_or_ambiguous_is_refused_with_its_place() {
    let cases: [(Vec<u8>, &[&str]); 8] = [
        (CLEAN.replace("2.25", "inf").into(), &["line 3", "\"length\"", "inf"]),
        (CLEAN.replace("2.25", "1e99").into(), &["line 3", "1e99"]),
        (CLEAN.replace("2.25", "#DIV/0!").into(), &["line 3", "#DIV/0!", "text_columns"]),
        (CLEAN.replace("Oslo", "Oslo,Norway").into(), &["line 5", "5 cells"]),
        (CLEAN.replace("dog", "\"dog").into(), &["line 3", "quote"]),
        ("a;label\n1,234;x\n2,500;y\n".into(), &["line 2", "1,234", "`decimal`"]),
        ("a,b,label\n".into(), &["no rows"]),
        (b"a,label\n1,K\xf6ln\n".into(), &["line 2", "UTF-8"]),
    ];
    for (content, words) in cases {
        assert_refused(read_bytes(content), words);
    }
}

#[test]
fn an_id_in_camel_case_is_no_feature_wherever_it_stands() {
    let dataset = read_bytes("label,size,PassengerId\na,1.5,70\nb,2.5,31\n").unwrap();
    assert_eq!(fit(&dataset).headings(), ["size"]);
    assert_eq!(dataset.item_name(1), "31");
}
