package signal

// single is what float32 and narrower signals are transformed in. A second form would add to the browser's download.
type single = float64
