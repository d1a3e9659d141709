package main

import (
	"fmt"
	"slices"
	"strings"
)

// officialModels starts the name of each model that Paddle's makers publish on the hub.
const officialModels = "hf:PaddlePaddle/"

const defaultRecognizer = "PP-OCRv6_small_rec"

// recognizers gives the languages of each, by the codes of the paddleocr package.
var recognizers = []struct{ model, languages string }{
	{defaultRecognizer, "ch chinese_cht en japan af az bs ca cs cy da de es et eu fi fr french ga german gl hr hu id is it ku la lb lt lv " +
		"mi ms mt nl no oc pl pt qu rm ro rs_latin sk sl sq sv sw tl tr uz vi"},
	{"latin_PP-OCRv5_mobile_rec", "pi"},
	{"eslav_PP-OCRv5_mobile_rec", "be ru uk"},
	{"arabic_PP-OCRv5_mobile_rec", "ar bal fa ps sd ug ur"},
	{"cyrillic_PP-OCRv5_mobile_rec", "abq ady ava ba bg bua che cv dar inh kaa kbd kk kv ky lbe lez mhr mk mn mo os rs_cyrillic sah tab tg tt tyv udm xal"},
	{"devanagari_PP-OCRv5_mobile_rec", "ang bgc bh bho gom hi mah mai mr ne new sa sck"},
	{"korean_PP-OCRv5_mobile_rec", "korean"},
	{"th_PP-OCRv5_mobile_rec", "th"},
	{"el_PP-OCRv5_mobile_rec", "el"},
	{"te_PP-OCRv5_mobile_rec", "te"},
	{"ta_PP-OCRv5_mobile_rec", "ta"},
	{"ka_PP-OCRv3_mobile_rec", "ka"},
}

// isoCodes has the usual codes of the languages for which that package has others.
var isoCodes = map[string]string{"zh": "ch", "ja": "japan", "ko": "korean", "kn": "ka"}

// language is the recognizer that reads a language. It stays empty unless one is given.
type language struct{ recognizer string }

func (l *language) UnmarshalText(text []byte) error {
	code := strings.ToLower(string(text))
	if own, ok := isoCodes[code]; ok {
		code = own
	}
	var known []string
	for _, r := range recognizers {
		if known = append(known, strings.Fields(r.languages)...); slices.Contains(known, code) {
			l.recognizer = r.model
			return nil
		}
	}
	slices.Sort(known)
	return fmt.Errorf("the language is %q, want one of %s", text, strings.Join(known, ", "))
}
