"""Words that head columns, by language."""

#: The order of the groups in each of `WORDS`.
TOPICS = ("first_name", "last_name", "name", "address", "phone", "person", "thing")

WORDS = {
    "en": """firstname givenname forename middlename christianname nickname fname
        | lastname familyname surname maidenname lname | name names fullname | address addr street
        | phone telephone tel mobile cell cellphone fax msisdn whatsapp
        | customer client patient employee user person people member student contact owner manager holder cardholder
        buyer seller agent rep salesperson doctor physician nurse teacher author applicant guest passenger driver
        recipient sender tenant donor staff supervisor spouse father mother parent payee payer beneficiary actor
        assignee attendee participant respondent subscriber player pupil borrower claimant insured cashier technician
        | city town village county state province country region district borough nationality language product item
        article sku brand store shop branch site plant warehouse depot office department team species genus taxa breed
        variety film movie title album track genre category type class group model make colour color material part
        status occupation job role education diagnosis disease drug medication procedure test course subject school
        station airport route currency industry sector channel campaign project service plan event action error page
        url host server file tag label description ward unit location place market territory neighbourhood neighborhood
        suburb suburbs locality municipality birthplace hometown nation area zone port terminal facility
        publisher studio club
        manufacturer airline carrier ingredient dish meal crop fruit animal bird tree book game song sport league
        venue hotel hospital clinic university destination origin river lake island park flight isbn ean gtin barcode
        isin ticker symptom condition treatment reason topic skill feature task activity method""",
    "de": """vorname rufname | nachname familienname geburtsname zuname | | adresse anschrift strasse
        | telefon handy mobil rufnummer | kunde kunden mitarbeiter ansprechpartner benutzer mitglied inhaber empfänger
        arzt fahrer schüler bearbeiter verkäufer mieter | ort stadt wohnort land bundesland kreis produkt artikel marke
        filiale laden abteilung kategorie gruppe bezeichnung farbe beruf diagnose standort modell leistung
        hersteller sorte gemeinde bezirk""",
    "fr": """prénom | nomdefamille | nom nomcomplet | adresse rue | téléphone portable | salarié employé utilisateur
        adhérent médecin élève titulaire bénéficiaire vendeur | ville commune pays département produit marque magasin
        agence catégorie libellé désignation couleur métier espèce modèle fabricant quartier lieu""",
    "es": """ | apellido apellidos | nombre nombrecompleto | dirección domicilio calle | teléfono móvil celular
        | cliente paciente empleado usuario socio alumno médico titular vendedor | ciudad municipio localidad provincia
        país producto artículo marca tienda sucursal categoría especie modelo departamento tipo
        fabricante población barrio""",
    "pt": """primeironome | sobrenome apelido | nome nomecompleto | endereço morada rua logradouro | telefone telemóvel
        celular | cliente paciente funcionário usuário utente aluno | cidade município estado bairro país produto
        artigo marca loja filial categoria espécie""",
    "it": """ | cognome | nome nominativo | indirizzo | telefono cellulare | cliente paziente dipendente utente
        | città comune provincia paese regione nazione prodotto articolo marca negozio categoria reparto
        produttore località""",
    "nl": """voornaam roepnaam | achternaam | naam | adres straat | telefoon mobiel | klant medewerker gebruiker lid
        | plaats woonplaats stad gemeente provincie artikel merk winkel filiaal afdeling categorie soort""",
    "sv": """förnamn | efternamn | namn | adress gatuadress gata | telefon | kund anställd användare medlem
        | stad kommun län produkt vara butik avdelning kategori""",
    "da": """fornavn | efternavn | navn | adresse vej | telefon | kunde medarbejder bruger | kommune vare butik""",
    "no": """fornavn | etternavn | navn | adresse | telefon | kunde ansatt bruker pasient
        | sted poststed fylke butikk""",
    "fi": """etunimi | sukunimi | nimi | osoite katuosoite | puhelin | asiakas potilas työntekijä käyttäjä jäsen
        | kaupunki kunta paikkakunta maa tuote myymälä osasto laji""",
    "pl": """imię | nazwisko | imięinazwisko | adres ulica | telefon | klient pacjent pracownik użytkownik nabywca
        odbiorca kontrahent
        | miasto miejscowość województwo kraj produkt towar marka sklep oddział kategoria gatunek""",
    "cs": """křestníjméno | příjmení | jméno | adresa ulice bydliště | telefon | zákazník pacient zaměstnanec uživatel
        | město obec okres země výrobek zboží prodejna pobočka kategorie""",
    "sk": """ | priezvisko | meno | adresa ulica | telefón | zákazník zamestnanec | mesto obec krajina tovar""",
    "hr": """ | prezime | ime | adresa ulica | telefon mobitel | kupac korisnik | grad mjesto država proizvod""",
    "hu": """keresztnév utónév | vezetéknév | név | cím lakcím utca | telefonszám | ügyfél beteg vevő dolgozó
        | város település megye ország termék bolt üzlet kategória""",
    "ro": """prenume | numedefamilie | nume | adresă stradă | telefon | angajat pacient | oraș județ țară produs""",
    "tr": """ | soyad soyadı | isim adı adsoyad adısoyadı | adres | telefon | müşteri hasta çalışan kullanıcı üye
        | şehir ilçe ülke ürün mağaza şube kategori""",
    "el": """ | επώνυμο | όνομα ονοματεπώνυμο | διεύθυνση οδός | τηλέφωνο κινητό | πελάτης ασθενής υπάλληλος
        | πόλη χώρα νομός προϊόν κατάστημα κατηγορία""",
    "ru": """отчество | фамилия | имя фио | адрес улица | телефон | клиент пациент сотрудник покупатель пользователь
        | город страна регион область товар продукт магазин филиал категория отдел наименование марка
        бренд производитель""",
    "uk": """ | прізвище | піб | адреса вулиця | телефон | клієнт пацієнт працівник | місто країна товар категорія""",
    "ar": """ | اللقب | اسم الاسم | عنوان العنوان | هاتف الهاتف جوال الجوال | عميل العميل مريض المريض موظف الموظف
        | مدينة المدينة دولة الدولة منتج المنتج فرع الفرع الفئة""",
    "he": """שםפרטי | שםמשפחה | שם | כתובת רחוב | טלפון נייד | לקוח מטופל עובד | עיר ישוב מדינה מוצר סניף""",
    "id": """namadepan | namabelakang | nama | alamat | telepon | pelanggan pasien karyawan
        | kota provinsi produk toko""",
    "vi": """ | | tên họtên họvàtên | địachỉ | điệnthoại | kháchhàng nhânviên | thànhphố tỉnh sảnphẩm cửahàng""",
    "hi": """ | उपनाम | नाम | पता | फोन मोबाइल | ग्राहक मरीज कर्मचारी | शहर राज्य देश उत्पाद""",
    "th": """ | นามสกุล | ชื่อ | ที่อยู่ | โทรศัพท์ | ลูกค้า พนักงาน ผู้ป่วย | จังหวัด ประเทศ สินค้า สาขา""",
    "zh": """ | 姓 姓氏 | 姓名 名字 | 地址 住址 | 电话 電話 手机 手機 | 客户 客戶 顾客 患者 员工 用户 会员 联系人 收件人
        | 城市 省份 国家 地区 产品 產品 商品 品牌 门店 类别 部门 型号""",
    "ja": """ | 名字 苗字 | 氏名 名前 | 住所 | 電話 携帯 | 顧客 患者 社員 担当者 会員
        | 都市 都道府県 市区町村 商品 製品 品名 店舗 部署""",
    "ko": """ | | 이름 성명 | 주소 | 전화 휴대폰 연락처 | 고객 환자 직원 회원 담당자
        | 도시 지역 국가 상품 제품 매장 부서""",
}
