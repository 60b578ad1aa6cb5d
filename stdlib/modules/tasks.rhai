/// How often each word occurs, by count and then by word.
/// Takes rows of `doc_id, text`, and gives `text, count`.
fn word_count(source) {
    Graph(source)
        .select("text")
        .map(|row| words(row.text ?? "").map(|word| #{text: word}))
        .reduce(|rows| #{text: rows[0].text, count: rows.len()}, "text")
        .sort(["count", "text"])
}

/// The three documents in which each word weighs most: its share of the document's words, times
/// ln(documents / documents with the word).
/// Takes rows of `doc_id, text`, and gives `text, doc_id, tf_idf`.
fn tf_idf(source) {
    let documents = Graph(source)
        .distinct("doc_id")
        .fold(|state, row| #{documents: state.documents + 1}, #{documents: 0});
    let counts = word_counts(source, 1);
    let rarity = Graph(counts)
        .reduce(|rows| #{word: rows[0].text, holders: rows.len()}, "text")
        .join(documents, #{strategy: "cross"})
        .map(|row| #{word: row.word, idf: ln(row.documents.to_float() / row.holders)});
    counts
        .join(rarity, #{key: ["text", "word"]})
        .map(|row| #{
            text: row.text,
            doc_id: row.doc_id,
            tf_idf: row.count.to_float() / row.length * row.idf,
        })
        .top(3, "tf_idf", "text")
        .sort("text")
}

/// The ten most telling words of each document, among those that it has twice or more:
/// ln(share in the document / share in all documents). Words under `min_length` count nowhere.
/// Takes rows of `doc_id, text`, and gives `doc_id, text, pmi`.
fn pmi(source, options) {
    for name in options.keys() {
        if name != "min_length" {
            throw "`pmi` has no option `" + name + "`; its option is `min_length`";
        }
    }
    let counts = word_counts(source, options.min_length ?? 1);
    let total = Graph(counts)
        .fold(|state, row| #{all: state.all + row.count}, #{all: 0}, |a, b| #{all: a.all + b.all});
    let overall = Graph(counts)
        .reduce(|rows| #{word: rows[0].text, uses: rows.sum("count")}, "text")
        .join(total, #{strategy: "cross"});
    counts
        .filter(|row| row.count >= 2)
        .join(overall, #{key: ["text", "word"]})
        .map(|row| {
            // One division of exact products, so that equal ratios tie.
            let ratio = (row.count.to_float() * row.all) / (row.length.to_float() * row.uses);
            #{doc_id: row.doc_id, text: row.text, pmi: ln(ratio)}
        })
        .sort(["doc_id", "text"])
        .top(10, "pmi", "doc_id")
}

fn pmi(source) {
    pmi(source, #{})
}

/// Kilometres an hour for each weekday and hour of entry: total distance over total time.
/// Takes rows of `edge_id, enter_time, leave_time` and of `edge_id, start, end`, and gives
/// `weekday, hour, speed`.
fn average_speed(times, roads) {
    let lengths = Graph(roads)
        .select(["edge_id", "start", "end"])
        .map(|road| #{edge_id: road.edge_id, km: haversine(road.start, road.end)});
    Graph(times)
        .select(["edge_id", "enter_time", "leave_time"])
        .map(|trip| #{
            edge_id: trip.edge_id,
            day: "MonTueWedThuFriSatSun".index_of(weekday(trip.enter_time)) / 3,
            hour: hour(trip.enter_time),
            hours: seconds_between(trip.enter_time, trip.leave_time) / 3600,
        })
        .join(lengths, #{key: "edge_id"})
        .sort(["day", "hour"])
        .reduce(|trips| #{
            weekday: "MonTueWedThuFriSatSun".sub_string(3 * trips[0].day, 3),
            hour: trips[0].hour,
            speed: trips.sum("km") / trips.sum("hours"),
        }, ["day", "hour"])
}

/// One row for each word of each document, by `doc_id`: `doc_id, text, count, length`.
/// Rows with the same `doc_id` are one document.
private fn word_counts(source, min_length) {
    Graph(source).select(["doc_id", "text"]).sort("doc_id").reduce(|parts| {
        let all = [];
        for part in parts {
            all += words(part.text ?? "");
        }
        if min_length > 1 {
            all.retain(|word| word.len() >= min_length);
        }
        let doc_id = parts[0].doc_id;
        let length = all.len();
        all.counts().map(|pair| #{doc_id: doc_id, text: pair[0], count: pair[1], length: length})
    }, "doc_id")
}
